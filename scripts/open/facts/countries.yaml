# Countries by their ISO 3166 codes. Names, capitals and calling codes come from world-countries.

# Left out: the demo's flags, flags that spell out the country's name, flags that differ from another only in shade
# or proportion, and flags that are contested or were recently replaced.
flags: >
  AGO ALB ARE ARG ARM ATG AUT AZE BEL BEN BFA BGD BGR BHR BHS BIH BLR BRB BWA CAF CHE CHL CMR COL CPV CUB CYP CZE DNK
  DZA ECU ERI ESP EST ETH FIN FJI FRA GAB GEO GHA GMB GRD GUY HRV HUN IRL IRN IRQ ISL ISR ITA JAM JOR KAZ KGZ KHM KIR
  KNA KOR KWT LAO LBN LBR LCA LIE LKA LSO LTU LVA MAR MDG MDV MEX MHL MKD MLT MNE MNG MOZ MUS MWI MYS NAM NGA NOR NPL
  NZL OMN PAK PAN PHL PLW PNG POL PRK PRT QAT RUS RWA SAU SEN SGP SLB SOM SRB SUR SVK SVN SWE SWZ SYC TGO THA TJK TKM
  TLS TON TTO TUN TZA UGA UKR URY UZB VNM VUT ZAF ZMB ZWE

# Their capital is disputed, split, unofficial, lately renamed, proposed to move, or named as the country is.
no_capital: BEN CHE CHL IRN ISR KAZ KIR KWT LKA MEX MYS PAN PLW SGP SWZ TZA ZAF

# Left out: countries with a large disputed area, and ones too small or scattered to see.
maps: >
  AFG AGO AUS AUT BGD BGR BLR BOL BRA BWA CAN CHE CHL CIV CMR COL CUB CZE DEU DNK DZA ECU ESP EST ETH FIN FRA GBR GHA
  GRC HRV HUN IRL IRN IRQ ISL ITA JPN KAZ KEN KHM LAO LBY LKA LTU MDG MEX MLI MMR MNG MOZ NAM NER NGA NIC NOR NPL NZL
  OMN PAN PER POL PRT PRY ROU SAU SEN SWE TCD THA TUN TUR TZA URY USA UZB VNM YEM ZAF ZMB
