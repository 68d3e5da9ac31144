# Model-written. `|` separates accepted answers, and those after `>` are true but too general.
questions:
  name: What is the name of this landmark?
  city: In which city is this landmark?
  state: In which state of its country is this landmark?
  country: In which country is this landmark?
  river: Which river flows past or under this landmark?
  architect: Who was the architect of this landmark?
  sculptor: Who was the sculptor of this landmark?
  ruler: Who was the ruler that had this landmark built?
  completed: In which year was this landmark completed?
  opened: In which year was this landmark officially opened or dedicated?
  unesco: In which year was this landmark made a World Heritage Site, alone or as part of a larger site?
subjects:
  Bent Pyramid:
    pictures: explore_monuments/bentPyramid
    name: Bent Pyramid | Rhomboidal Pyramid | Blunted Pyramid > pyramid
    ruler: Sneferu > pharaoh
    country: Egypt
  Great Pyramid of Giza:
    entity: Giza pyramids
    pictures: explore_monuments/greatPyramidOfGiza
    name: Great Pyramid | Khufu | Cheops | Pyramid of Giza > pyramid
    ruler: Khufu | Cheops | Kheops > pharaoh
    unesco: 1979
  Giza pyramids:
    pictures: details/GizahPyramids_background
    name: Pyramids of Giza | Giza | Gizeh | Gizah | Great Pyramids > pyramids
    country: Egypt
  Meidum Pyramid:
    pictures: explore_monuments/meidumPyramid
    name: Meidum Pyramid | Meidum | Maidum | Meydum | Maydum | Meidoum > pyramid
    country: Egypt
  Red Pyramid:
    pictures: explore_monuments/redPyramid
    name: Red Pyramid | North Pyramid > pyramid
    ruler: Sneferu > pharaoh
  Arles Amphitheatre:
    pictures: explore_monuments/arlesAmphitheater
    name: Arles Amphitheatre | Arles > amphitheatre | amphitheater | Roman amphitheatre | Roman amphitheater
    country: France
    unesco: 1981
  Château de Chambord:
    pictures: explore_monuments/chateaudeChambord
    name: Chambord > castle | château
    ruler: Francis I | François I | François Ier
    country: France
  Château de Chenonceau:
    pictures: explore_monuments/chateaudeChenonceau details/Chenonceau_background
    name: Chenonceau | Chenonceaux > castle | château
    river: Cher
    country: France
  Cité de Carcassonne:
    pictures: explore_monuments/citedeCarcassonne
    name: Carcassonne > castle | fortress
    river: Aude
    unesco: 1997
  Eiffel Tower:
    pictures: explore_monuments/eiffelTower categorization/eiffelTower details/TourEiffel_background
    name: Eiffel Tower | Eiffel > tower
    city: Paris
    country: France
    completed: 1889
    river: Seine
  Mont-Saint-Michel:
    pictures: explore_monuments/montStMichel
    name: Mont-Saint-Michel | Mont St. Michel | Saint-Michel > abbey | island
    country: France
    unesco: 1979
  Palais des Papes:
    pictures: explore_monuments/palaisdesPapes
    name: Palais des Papes | Palace of the Popes | Papal Palace > palace
    city: Avignon
    river: Rhône
    unesco: 1995
  Pont du Gard:
    pictures: explore_monuments/pontduGard
    name: Pont du Gard > aqueduct | Roman aqueduct | bridge
    river: Gardon | Gard
    country: France
    unesco: 1985
  Reims Cathedral:
    pictures: explore_monuments/reimsCathedral
    name: Reims Cathedral | Reims | Rheims > cathedral | church
    city: Reims | Rheims
    unesco: 1991
  Rocamadour:
    pictures: explore_monuments/rocamadour
    name: Rocamadour > village
    country: France
  Aula Palatina:
    pictures: explore_monuments/aulaPalatina
    name: Aula Palatina | Basilica of Constantine | Constantine's Basilica | Konstantinbasilika > basilica | church
    city: Trier
    country: Germany
    unesco: 1986
  Berlin Cathedral:
    pictures: explore_monuments/berlinCathedral
    name: Berlin Cathedral | Berliner Dom > cathedral | church
    city: Berlin
    river: Spree
    architect: Julius Raschdorff | Raschdorff
    completed: 1905
  Brandenburg Gate:
    pictures: explore_monuments/brandenburgGate
    name: Brandenburg Gate | Brandenburger Tor > gate
    city: Berlin
    country: Germany
    architect: Carl Gotthard Langhans | Langhans
    completed: 1791
  Neuschwanstein Castle:
    pictures: explore_monuments/neuschwansteinCastle details/Neuschwanstein_background
    name: Neuschwanstein > castle
    country: Germany
    state: Bavaria | Bayern
    ruler: Ludwig II | Louis II
  Schwerin Castle:
    pictures: explore_monuments/schwerinPalace
    name: Schwerin Castle | Schwerin | Schweriner Schloss > castle | palace
    state: Mecklenburg-Vorpommern | Mecklenburg
    country: Germany
  Trier Imperial Baths:
    pictures: explore_monuments/trierImperialBaths
    name: Imperial Baths | Kaiserthermen > ruins | Roman ruins | Roman baths
    city: Trier
    state: Rhineland-Palatinate | Rheinland-Pfalz
  Worms Cathedral:
    pictures: explore_monuments/wormsCathedral
    name: Worms Cathedral | Worms | Wormser Dom > cathedral | church
    city: Worms
    country: Germany
  Ajanta Caves:
    pictures: explore_monuments/ajantaCave
    name: Ajanta Caves | Ajanta > caves
    state: Maharashtra
    unesco: 1983
  Charminar:
    pictures: explore_monuments/charminar
    name: Charminar > mosque
    city: Hyderabad
    ruler: Muhammad Quli Qutb Shah | Quli
    completed: 1591
  Gateway of India:
    pictures: explore_monuments/gatewayofIndia
    name: Gateway of India > arch
    city: Mumbai | Bombay
    architect: George Wittet | Wittet
    opened: 1924
  Golden Temple:
    pictures: explore_monuments/goldenTemple
    name: Golden Temple | Harmandir Sahib | Harimandir Sahib | Darbar Sahib > temple | gurdwara
    city: Amritsar
    state: Punjab
    country: India
  Great Stupa at Sanchi:
    pictures: explore_monuments/greatStupa
    name: Sanchi Stupa | Sanchi | Great Stupa > stupa
    state: Madhya Pradesh
    ruler: Ashoka | Asoka
    unesco: 1989
  Hawa Mahal:
    pictures: explore_monuments/hawaMahal
    name: Hawa Mahal | Palace of Winds > palace
    city: Jaipur
    state: Rajasthan
    completed: 1799
    ruler: Sawai Pratap Singh | Pratap Singh
  Konark Sun Temple:
    pictures: explore_monuments/konarkSunTemple
    name: Konark Sun Temple | Konark | Konarak > temple
    state: Odisha | Orissa
    ruler: Narasimhadeva I | Narasimhadeva | Narasingha Deva | Narasimha
    unesco: 1984
  Mysore Palace:
    pictures: explore_monuments/mysorePalace
    name: Mysore Palace | Mysuru Palace | Amba Vilas > palace
    state: Karnataka
    architect: Henry Irwin | Irwin
    country: India
  Qutb Minar:
    pictures: explore_monuments/qutubMinar categorization/kutubMinar
    name: Qutb Minar | Qutub Minar | Qutab Minar | Kutub Minar > minaret | tower
    city: Delhi | New Delhi
    country: India
    unesco: 1993
  Rang Ghar:
    pictures: explore_monuments/rangGhar
    name: Rang Ghar | Rong Ghar > pavilion
    state: Assam
    country: India
  Victoria Memorial, Kolkata:
    pictures: explore_monuments/victoriaMemorial
    name: Victoria Memorial > memorial | museum
    city: Kolkata | Calcutta
    architect: William Emerson | Emerson
    opened: 1921
  Cabrillo National Monument:
    pictures: explore_monuments/cabrillo
    name: Cabrillo Monument | Cabrillo > statue
    city: San Diego
    state: California
  Canyon de Chelly:
    pictures: explore_monuments/canyondeChelly
    name: Canyon de Chelly | Chelly > canyon
    state: Arizona
  Castillo de San Marcos:
    pictures: explore_monuments/castillodeSanMarcos
    name: Castillo de San Marcos | Fort Marion > fort | fortress
    city: St. Augustine | Saint Augustine
    state: Florida
  Castle Clinton:
    pictures: explore_monuments/castleClinton
    name: Castle Clinton | Castle Garden | Fort Clinton > fort
    city: New York City
  Fort Sumter:
    pictures: explore_monuments/fortSumter
    name: Fort Sumter > fort
    state: South Carolina
    country: United States
  Lincoln Memorial:
    pictures: explore_monuments/lincolnMemorial
    name: Lincoln Memorial > memorial
    city: Washington, D.C.
    architect: Henry Bacon | Bacon
    opened: 1922
  Mount Rushmore:
    pictures: explore_monuments/mountRushmore categorization/mountRushmore
    name: Mount Rushmore | Rushmore > mountain
    state: South Dakota
    country: United States
    sculptor: Gutzon Borglum | Borglum
    completed: 1941
  Betatakin:
    pictures: explore_monuments/navajo
    name: Betatakin | Navajo Monument > cliff dwelling | ruins
    state: Arizona
  Statue of Liberty:
    pictures: explore_monuments/statueofLiberty categorization/statueOfLiberty
    name: Statue of Liberty | Lady Liberty | Liberty Enlightening the World > statue
    city: New York City
    country: United States
    sculptor: Frédéric Auguste Bartholdi | Bartholdi
    opened: 1886
  El Castillo, Chichén Itzá:
    pictures: explore_monuments/chichenItza
    name: El Castillo | Chichén Itzá | Kukulcán | Kukulkan > pyramid | Mayan pyramid
    country: Mexico
    state: Yucatán
    unesco: 1988
  Christ the Redeemer:
    pictures: explore_monuments/christTheRedeemer
    name: Christ the Redeemer | Cristo Redentor > statue
    city: Rio de Janeiro | Rio
    country: Brazil
    completed: 1931
  Colosseum:
    pictures: explore_monuments/colosseum
    name: Colosseum | Coliseum | Colosseo | Flavian Amphitheatre | Flavian Amphitheater > amphitheatre | amphitheater
    city: Rome
    country: Italy
    unesco: 1980
  Great Wall of China:
    pictures: explore_monuments/greatWallofChina categorization/greatWall
    name: Great Wall > wall
    country: China
    unesco: 1987
  Machu Picchu:
    pictures: explore_monuments/machuPicchu
    name: Machu Picchu | Machu Pichu > ruins | Inca ruins
    country: Peru
    ruler: Pachacuti | Pachacutec | Pachakutiq
    unesco: 1983
  Ad Deir, Petra:
    pictures: explore_monuments/petra
    name: Ad Deir | Deir | Dayr | Petra Monastery | the Monastery > Petra | tomb | temple
    country: Jordan
    unesco: 1985
  Taj Mahal:
    pictures: explore_monuments/tajMahal categorization/tajMahal details/TajMahal_background
    name: Taj Mahal > mausoleum
    city: Agra
    country: India
    ruler: Shah Jahan | Shah Jehan
    river: Yamuna | Jumna | Jamuna
    state: Uttar Pradesh
  India Gate:
    pictures: categorization/IndiaGate
    name: India Gate | All India War Memorial > arch | war memorial
    city: New Delhi | Delhi
    architect: Edwin Lutyens | Lutyens
  Arc de Triomphe du Carrousel:
    pictures: categorization/arcDeTriomphe
    # With the full name, the rule judge would accept "Arc de Triomphe", which is another arch.
    name: Carrousel Arch | Carrousel | Carousel > arch | triumphal arch
    city: Paris
    ruler: Napoleon | Bonaparte
  Santiago de Compostela Cathedral:
    pictures: categorization/cathedral
    name: Santiago de Compostela | Compostela > cathedral | church
    country: Spain
    unesco: 1985
  Empire State Building:
    pictures: categorization/empireState
    name: Empire State Building | Empire State > skyscraper
    city: New York City
    completed: 1931
  Leaning Tower of Pisa:
    pictures: categorization/leaningTowerOfPisa
    name: Tower of Pisa | Leaning Tower | Torre di Pisa > tower | bell tower
    city: Pisa
    country: Italy
    unesco: 1987
  Dome of the Rock:
    pictures: categorization/monument1
    name: Dome of the Rock | Qubbat al-Sakhra | Qubbat as-Sakhra > shrine
    city: Jerusalem | al-Quds
    ruler: Abd al-Malik | Abdul Malik | Abdel Malik
  Tetrapylon of Aphrodisias:
    pictures: categorization/monument2
    name: Tetrapylon of Aphrodisias | Tetrapylon | Aphrodisias > ruins | gateway
    country: Türkiye
  St. Francis of Assisi Church, Vienna:
    pictures: categorization/monument3
    name: Francis of Assisi | Franz von Assisi | Mexikokirche | Mexico Church | Jubilee Church | Kaiserjubiläumskirche > church
    city: Vienna
    river: Danube | Donau
    country: Austria
  Parthenon:
    pictures: categorization/parthenon
    name: Parthenon > temple | Greek temple | Acropolis
    city: Athens
    country: Greece
    unesco: 1987
  United States Capitol:
    pictures: categorization/usCapitol
    name: United States Capitol | Capitol > government building
    city: Washington, D.C.
    country: United States
  Victoria Memorial, London:
    pictures: categorization/victoriaMemorial
    name: Victoria Memorial | Victoria Monument > statue | memorial | monument
    city: London | Westminster
    sculptor: Thomas Brock | Brock
  Winter Palace:
    pictures: categorization/zimniPalace
    name: Winter Palace | Hermitage > palace
    city: Saint Petersburg | Petersburg
    architect: Bartolomeo Rastrelli | Rastrelli
    river: Neva
    country: Russia
  Egeskov Castle:
    pictures: details/EgeskovSlotSpejling_background
    name: Egeskov > castle
    country: Denmark
    completed: 1554
  Eilean Donan Castle:
    pictures: details/EilanDonanCastle_background
    name: Eilean Donan > castle
    country: United Kingdom | Scotland
  Louvre:
    pictures: details/Louvre_2007_02_24_c_background
    name: Louvre > museum | palace
    city: Paris
    river: Seine
  Notre-Dame de Paris:
    pictures: details/NDP_background
    name: Notre-Dame > cathedral | church
    city: Paris
    country: France
    river: Seine
  Nagoya Castle:
    pictures: details/Nagoya_background
    name: Nagoya Castle | Nagoya > castle | Japanese castle
    country: Japan
    ruler: Tokugawa Ieyasu | Ieyasu
  Sydney Opera House:
    pictures: details/OperaSidney_background
    # With all three words, the rule judge would accept "opera house".
    name: Sydney Opera > opera house
    country: Australia
    architect: Jørn Utzon | Utzon
    opened: 1973
    unesco: 2007
  Tower Bridge:
    pictures: details/TowerBridgeLondon_background
    name: Tower Bridge > bridge
    city: London
    river: Thames
    architect: Horace Jones
    opened: 1894
