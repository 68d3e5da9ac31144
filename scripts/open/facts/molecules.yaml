# Model-written. The build stops unless the structure gives the first block of the compound's InChIKey, which was
# written separately. `formula: false` marks a compound whose formula is commonly written in several ways.
ethanol:
  name: ethanol | ethyl alcohol > alcohol
  smiles: CCO
  inchikey: LFQSCWFLJHTTHZ
  formula: false
acetone:
  name: acetone | propanone | dimethyl ketone | propan-2-one > ketone
  smiles: CC(C)=O
  inchikey: CSCPPACGZOOCGX
  formula: false
acetic acid:
  name: acetic acid | ethanoic acid > carboxylic acid
  smiles: CC(=O)O
  inchikey: QTBSBXVTEAMEQO
  formula: false
urea:
  name: urea | carbamide > amide
  smiles: NC(N)=O
  inchikey: XSQUKJJJFZCRTK
  formula: false
chloroform:
  name: chloroform | trichloromethane
  smiles: ClC(Cl)Cl
  inchikey: HEDRZPFGACZZDS
  formula: false
glycerol:
  name: glycerol | glycerin | glycerine | propanetriol > alcohol | polyol
  smiles: OCC(O)CO
  inchikey: PEDCQBHIVMGVHV
  formula: false
benzene:
  name: benzene > aromatic hydrocarbon
  smiles: c1ccccc1
  inchikey: UHOVQNZJYSORNB
toluene:
  name: toluene | methylbenzene > aromatic hydrocarbon
  smiles: Cc1ccccc1
  inchikey: YXFVVABEGXRONW
  formula: false
phenol:
  name: phenol | carbolic acid | hydroxybenzene | benzenol
  smiles: Oc1ccccc1
  inchikey: ISWSIDIOOBJBQZ
  formula: false
aniline:
  name: aniline | aminobenzene | phenylamine | benzenamine > amine
  smiles: Nc1ccccc1
  inchikey: PAYRUJLWNCNPSJ
  formula: false
styrene:
  name: styrene | vinylbenzene | ethenylbenzene | phenylethene | phenylethylene
  smiles: C=Cc1ccccc1
  inchikey: PPBRXRYQALVLMV
naphthalene:
  name: naphthalene > aromatic hydrocarbon
  smiles: c1ccc2ccccc2c1
  inchikey: UFWIBTONFRDIAS
anthracene:
  name: anthracene > aromatic hydrocarbon
  smiles: c1ccc2cc3ccccc3cc2c1
  inchikey: MWPLVEDNUUSJAV
pyrene:
  name: pyrene > aromatic hydrocarbon
  smiles: c1cc2ccc3cccc4ccc(c1)c2c34
  inchikey: BBEAQIROQSPTKN
azulene:
  name: azulene > aromatic hydrocarbon
  smiles: c1ccc2cccc2cc1
  inchikey: CUFNKYGDVFVPHO
cyclohexane:
  name: cyclohexane > cycloalkane
  smiles: C1CCCCC1
  inchikey: XDTMQSROBMDMFD
pyridine:
  name: pyridine | azabenzene > heterocycle | azine
  smiles: c1ccncc1
  inchikey: JUJWROOIHBZHMG
furan:
  name: furan > heterocycle
  smiles: c1ccoc1
  inchikey: YLQBMQCUIZJEEH
thiophene:
  name: thiophene > heterocycle
  smiles: c1ccsc1
  inchikey: YTPLMLYBLZKORZ
imidazole:
  name: imidazole > heterocycle
  smiles: c1c[nH]cn1
  inchikey: RAXXELZNTBOGNW
indole:
  name: indole > heterocycle
  smiles: c1ccc2[nH]ccc2c1
  inchikey: SIKJAQJRHWYJAI
caffeine:
  name: caffeine | trimethylxanthine > alkaloid | xanthine
  smiles: Cn1cnc2c1c(=O)n(C)c(=O)n2C
  inchikey: RYYVLZVUVIJVGH
theobromine:
  name: theobromine > alkaloid | xanthine
  smiles: Cn1cnc2c1c(=O)[nH]c(=O)n2C
  inchikey: YAPQBXQYLJRXSA
nicotine:
  name: nicotine > alkaloid
  smiles: CN1CCCC1c1cccnc1
  inchikey: SNICXCGAKADSCV
aspirin:
  name: aspirin | acetylsalicylic acid
  smiles: CC(=O)Oc1ccccc1C(=O)O
  inchikey: BSYNRYMUTXBXSQ
paracetamol:
  name: paracetamol | acetaminophen | Tylenol | Panadol
  smiles: CC(=O)Nc1ccc(O)cc1
  inchikey: RZVAJINKPMORJF
ibuprofen:
  name: ibuprofen | Advil | Motrin | Nurofen
  smiles: CC(C)Cc1ccc(cc1)C(C)C(=O)O
  inchikey: HEFNNWSXXWATRW
naproxen:
  name: naproxen | Aleve | Naprosyn
  smiles: COc1ccc2cc(ccc2c1)C(C)C(=O)O
  inchikey: CMWTZPSULFXXJA
metformin:
  name: metformin | dimethylbiguanide | Glucophage > biguanide
  smiles: CN(C)C(=N)NC(N)=N
  inchikey: XZWYZXLIPXDOLR
diazepam:
  name: diazepam | Valium > benzodiazepine
  smiles: CN1C(=O)CN=C(c2ccccc2)c2cc(Cl)ccc12
  inchikey: AAOVKJBEBIDNHE
fluoxetine:
  name: fluoxetine | Prozac
  smiles: CNCCC(Oc1ccc(cc1)C(F)(F)F)c1ccccc1
  inchikey: RTHCYVBBDHJXIQ
lidocaine:
  name: lidocaine | lignocaine | Xylocaine
  smiles: CCN(CC)CC(=O)Nc1c(C)cccc1C
  inchikey: NNJVILVZKWQKPM
warfarin:
  name: warfarin | Coumadin
  smiles: CC(=O)CC(c1ccccc1)c1c(O)c2ccccc2oc1=O
  inchikey: PJVWKTKQMONHTI
thalidomide:
  name: thalidomide
  smiles: O=C1CCC(N2C(=O)c3ccccc3C2=O)C(=O)N1
  inchikey: UEJJHQNACJXSKW
propofol:
  name: propofol | diisopropylphenol | Diprivan
  smiles: CC(C)c1cccc(C(C)C)c1O
  inchikey: OLBCVFGFOZPWHH
dopamine:
  name: dopamine > catecholamine
  smiles: NCCc1ccc(O)c(O)c1
  inchikey: VYFYYTLLBUKUHU
serotonin:
  name: serotonin | hydroxytryptamine
  smiles: NCCc1c[nH]c2ccc(O)cc12
  inchikey: QZAYGJVTTNCVMB
adrenaline:
  name: adrenaline | epinephrine | adrenalin > catecholamine
  smiles: CNCC(O)c1ccc(O)c(O)c1
  inchikey: UCTWMZQNUQWSLP
melatonin:
  name: melatonin
  smiles: COc1ccc2[nH]cc(CCNC(C)=O)c2c1
  inchikey: DRLFMBDRBRZALE
histamine:
  name: histamine > amine
  smiles: NCCc1c[nH]cn1
  inchikey: NTYJJOPFIAHURM
glycine:
  name: glycine | aminoacetic acid | aminoethanoic acid > amino acid
  smiles: NCC(=O)O
  inchikey: DHMQDGOQFOQNFH
  formula: false
proline:
  name: proline > amino acid
  smiles: OC(=O)C1CCCN1
  inchikey: ONIBWKKTOPOVIA
tryptophan:
  name: tryptophan > amino acid
  smiles: NC(Cc1c[nH]c2ccccc12)C(=O)O
  inchikey: QIVBCDIJIAJPQS
methionine:
  name: methionine > amino acid
  smiles: CSCCC(N)C(=O)O
  inchikey: FFEARJCKVFRZRR
tyrosine:
  name: tyrosine > amino acid
  smiles: NC(Cc1ccc(O)cc1)C(=O)O
  inchikey: OUYCCCASQSFEME
adenine:
  name: adenine > nucleobase | purine
  smiles: Nc1ncnc2[nH]cnc12
  inchikey: GFFGJBXGBJISGV
thymine:
  name: thymine | 5-methyluracil > nucleobase | pyrimidine
  smiles: Cc1c[nH]c(=O)[nH]c1=O
  inchikey: RWQNBRDOKXIBIV
cytosine:
  name: cytosine > nucleobase | pyrimidine
  smiles: Nc1cc[nH]c(=O)n1
  inchikey: OPTASPLRGRRNAP
citric acid:
  name: citric acid > carboxylic acid
  smiles: OC(=O)CC(O)(CC(=O)O)C(=O)O
  inchikey: KRKNYBCHXYNGOX
lactic acid:
  name: lactic acid > carboxylic acid
  smiles: CC(O)C(=O)O
  inchikey: JVTAAEKCZFNVCJ
  formula: false
ascorbic acid:
  name: ascorbic acid | vitamin C > vitamin
  smiles: OC[C@H](O)[C@H]1OC(=O)C(O)=C1O
  inchikey: CIWBSHSKHKDKBQ
vanillin:
  name: vanillin > aldehyde
  smiles: COc1cc(C=O)ccc1O
  inchikey: MWOOGOJBHIARFG
menthol:
  name: menthol > terpenoid | alcohol
  smiles: CC(C)C1CCC(C)CC1O
  inchikey: NOOLISFMXDJSKH
limonene:
  name: limonene | dipentene > terpene
  smiles: CC1=CCC(CC1)C(C)=C
  inchikey: XMGQYMWWDOXHJM
capsaicin:
  name: capsaicin
  smiles: COc1cc(CNC(=O)CCCC/C=C/C(C)C)ccc1O
  inchikey: YKPUWZUDDOIDPM
coumarin:
  name: coumarin > lactone
  smiles: O=c1ccc2ccccc2o1
  inchikey: ZYGHJZDHTFUPRJ
cinnamaldehyde:
  name: cinnamaldehyde | cinnamic aldehyde | cinnamal > aldehyde
  smiles: O=C/C=C/c1ccccc1
  inchikey: KJPRLNWUNMBNBZ
saccharin:
  name: saccharin | saccharine
  smiles: O=C1NS(=O)(=O)c2ccccc12
  inchikey: CVHZOJJKTDOEJC
resveratrol:
  name: resveratrol > polyphenol
  smiles: Oc1ccc(/C=C/c2cc(O)cc(O)c2)cc1
  inchikey: LUKBXSAWLPMMSZ
melamine:
  name: melamine > triazine
  smiles: Nc1nc(N)nc(N)n1
  inchikey: JDSHMPZPIAZGSV
