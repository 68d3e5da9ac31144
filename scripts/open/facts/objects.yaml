# Model-written. `|` separates accepted answers, and those after `>` are true but too general.
questions:
  name: What is this object called?
subjects:
  baseball:
    pictures: categorization/baseball
    name: baseball > ball
  blackboard:
    pictures: categorization/blackslate
    name: blackboard | chalkboard | slate | greenboard > board
  bucket:
    pictures: categorization/bucket
    name: bucket | pail > container
  light bulb:
    pictures: categorization/bulb
    name: light bulb | bulb | LED lamp
  chair:
    pictures: categorization/chair
    name: chair > furniture
  eraser:
    pictures: categorization/erasers
    name: eraser | rubber
  frying pan:
    pictures: categorization/pan
    name: frying pan | skillet | frypan | iron pan > cookware | pan
  pencil:
    pictures: categorization/pencil
    name: pencil
  pillow:
    pictures: categorization/pillow
    name: pillow | cushion | pillowcase
  plate:
    pictures: categorization/plate
    name: plate | platter > tableware | dish
  spoon:
    pictures: categorization/spoons
    name: spoon | teaspoon | tablespoon > cutlery | silverware | utensils
  weighing scale:
    pictures: categorization/weighingMachine
    name: scale | balance | weighing machine
  hammer:
    pictures: categorization/hammer5 categorization/hammer2
    name: hammer > tool
  tape measure:
    pictures: categorization/measuringTape1 categorization/measuringTape3
    name: tape measure | measuring tape | tapeline | measurement tape | sewing tape | tailor's tape > tool | tape
  nail clipper:
    pictures: categorization/nailCutter
    name: nail clipper | nail cutter | nail trimmer | fingernail clipper | toenail clipper > tool | clipper
  pliers:
    pictures: categorization/plier1 categorization/plier3
    name: pliers | plier > tool
  scissors:
    pictures: categorization/scissors1 categorization/scissors2
    name: scissors | shears > tool
  screwdriver:
    pictures: categorization/screwDriver1 categorization/screwDriver2
    name: screwdriver > tool
  sickle:
    pictures: categorization/sickle
    name: sickle | reaping hook > tool | blade
  spray bottle:
    pictures: categorization/spray
    name: spray bottle | sprayer | trigger spray > bottle | spray
  tweezers:
    pictures: categorization/tweezer
    name: tweezers | forceps > tool
  wrench:
    pictures: categorization/wrench
    name: wrench | spanner > tool
