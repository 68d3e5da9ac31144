# Model-written. Other accepted forms of an answer, wherever it is the first answer of a row.
Vincent van Gogh: van Gogh
Katsushika Hokusai: Hokusai
Utagawa Hiroshige: Hiroshige
Pierre-Auguste Renoir: Renoir
Giuseppe Arcimboldo: Arcimboldo | Arcimboldi
Musée d'Orsay: Orsay
Sneferu: Snefru | Snofru | Seneferu | Snefrou
New York City: New York | NYC | Manhattan
Washington, D.C.: Washington | District of Columbia
Rome: Roma
Vienna: Wien
Athens: Athina
Trier: Trèves
United States: United States of America | USA | US | U.S. | U.S.A.
United Kingdom: UK | U.K. | Britain
United Arab Emirates: UAE | U.A.E.
Czechia: Czech Republic
Türkiye: Turkey
Ivory Coast: Côte d'Ivoire
Cape Verde: Cabo Verde
Myanmar: Burma
Eswatini: Swaziland
Timor-Leste: East Timor
North Macedonia: Macedonia
Bosnia and Herzegovina: Bosnia
Trinidad and Tobago: Trinidad
Antigua and Barbuda: Antigua
Saint Lucia: St. Lucia
Saint Kitts and Nevis: St. Kitts | Saint Kitts
North Korea: DPRK
Vietnam: Viet Nam
Laos: Lao
Kyrgyzstan: Kyrgyz
Slovakia: Slovak Republic | Slovakian
Russia: Russian Federation
Belarus: Byelorussia
Argentina: Argentinian | Argentinean
Ecuador: Ecuadorian
Iceland: Icelandic
Kazakhstan: Kazakh
Maldives: Maldivian
Nepal: Nepali
Philippines: Philippine
Saudi Arabia: Saudi
Slovenia: Slovenian
Suriname: Surinam | Surinamese
Tajikistan: Tajik
Uzbekistan: Uzbek
Brussels: Bruxelles | Brussel
Copenhagen: København
Lisbon: Lisboa
Prague: Praha
Warsaw: Warszawa
Belgrade: Beograd
Kyiv: Kiev
Moscow: Moskva
Havana: Habana
Dhaka: Dacca
Tehran: Teheran
Ulan Bator: Ulaanbaatar
Kathmandu: Katmandu
Hanoi: Ha Noi
Algiers: Alger
Addis Ababa: Addis Abeba
Ashgabat: Ashkhabad | Ashgabad
Tashkent: Toshkent
Yerevan: Erevan
Tirana: Tiranë
Nicosia: Lefkosia
Mogadishu: Muqdisho
Antananarivo: Tananarive
Nuku'alofa: Nukualofa
Valletta: Valetta
Saint John's: St. John's
St. George's: Saint George's
