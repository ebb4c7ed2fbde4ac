"""The built-in English words and names."""
# ruff: noqa: SIM905

#: The commonest words of running text, roughly by frequency.
FREQUENT = """
the of and to a in is that for it was on with as be by at this are from or I have an not you we he they but his had
which will all one their has can were been more her she there when if would who our so no your about out up what its
into than them only other new some time these two may then do first any my now such like over me even most made after
also did many before must through back years where much way well down should because each just those people how too
little good very make world still own see work long get here between both life being under never day same another
know while last might us great old year off come since against go came right used take three don't it's I'm we're
can't you'll that's
""".split()

COMMON = """
able above accept access account across action active actual add address adult advance advice afternoon again age
agency agent agree ahead air airport alarm album allow almost alone along already always amazing amount analysis
ancient angle animal annual answer apartment appear apple apply approve area argue army around arrival art article
artist ask assembly attention auction audio author auto autumn available avenue average avoid award away baby bag
bakery balance ball band bank bar barber base basic basket bath battery bay beach bear beauty become bed beef beer
begin behind believe bell below benefit best better beyond bicycle big bill bird birthday bistro black block blood blue
board boat body book border bottle bottom boulevard boutique box boy branch brand bread break breakfast brewing brick
bridge brief bright bring broken brother brown budget buffet building burger bus business busy butter button buy cable
cafe cake calendar call camera camp campus cancel capital captain car card care career cargo carry case cash cashier
castle catch category cause caution cell center central centre century certain chain chair challenge champion chance
change channel chapter charge check cheese chemical chicken chief child children chocolate choice choose church cinema
circle city civil claim class classic clean clear click client climate clinic clock close closed clothing cloud club
coast code coffee cold collect college color column comfort comment committee common community company compare complete
computer concert condition confirm connect consider construction contact content continue contract control cook cool
copy corner correct cost cotton council count country county coupon course court cover craft cream create credit
crew cross crossing crown culture cup current custom customer cut cycle daily dance danger dark data date dead deal
dear debit decide deep default degree delete delivery deluxe demand dental department deposit describe design desk
detail develop device diamond diesel different digital dining dinner direct director discount discover display distance
district doctor document dog dollar door double download dragon draw dream dress drink drive drop drug dry due during
duty eagle early earth east easy eat economy edge edit edition education effect effort egg eight electric element
email emergency empire employee empty enable end energy engine enjoy enough enter entrance entry environment equal
equipment error escape estate evening event every evidence exactly example exchange exclusive excuse exercise exit
expect experience expert explain export express extra eye fabric face factory fair fall family famous fancy farm
fashion fast father favorite feature federal fee feel festival few field fifty figure file fill film filter final
finance find fine finish fire fish fitness five fix flag flat flavor flight floor flow flower fly focus folder follow
food foot force foreign forest forget form format forward found four fox frame free freedom freeze fresh friend front
frozen fruit fuel full fun function fund furniture future galaxy gallery game garage garden gas gate general giant gift
girl give glass global goal gold golden golf government grade grand graph great green grey grill grocery ground group
growth guard guest guide gym hair half hall hand happy harbor hard head health hear heart heat heavy height hello help
heritage hidden high highway hill history hold holiday home honey hope horse hospital hot hotel hour house huge human
hundred ice idea image impact import important improve inbox include income increase index industry information injury
inn input insert inside install institute insurance interest international internet invoice iron island issue item
jacket jazz jewelry job join joint journal journey joy judge juice jump junction jungle junior justice keep key kids
kind king kingdom kitchen knife knowledge label labor lady lake land lane language large late laundry law layer
leader learn leather leave left legal lemon length less letter level liberty library license lift light limit limited
line link lion liquor list listen live load loan local location lock login look lost lounge love low lucky lunch luxury
machine magazine magic mail main major mall man manager manual map marine mark market massage master match material
matter maximum meal mean measure meat media medical medium meeting member memory menu message metal method metro
middle mile milk million mind minute mirror mission mix mobile model modern moment money month moon morning mother
motor mountain mouse move movie museum music name nation national natural nature near need network news next nice
night nine noise noodle normal north note nothing notice number object ocean offer office official often oil online
open operation opinion option orange order organic original outdoor outlet output outside owner oxygen pack package
page paid paint pair palace panel paper parent park parking part partner party pass passenger password past patient
pattern pay payment peace pepper percent perfect performance period permit person pharmacy phone photo physical pick
picture piece pizza place plan planet plant plastic plate platform play plaza please plus point police policy pool
popular port position possible post pound power practice premium prepare present president press pretty prevent
previous price primary prince print privacy private prize problem process produce product professional profile
program project proof property protect provide pub public pull purchase pure purple purpose push put puzzle quality
quantity quarter queen query question quick quiet quite quiz quote race radio railway rain range rate reach read ready
real reason receipt receive recent record red reduce reference refund region register regular release remain remember
remove rent repair reply report request require research reserved resort resource response rest restaurant result
retail return review rice rich ride ring risk river road rock roll room rose round route royal rule run safe safety
saint salad sale salon salt sample sandwich sauce save say scale scene schedule school science score screen sea
seafood search season seat second secret section security select self sell send senior series serve service session
set settings seven several shape share shift ship shipping shirt shoes shop shopping short show side sign signal silver
simple single sister site six size skill skin sky sleep slow small smart smile smoking snack snow social society soft
software solar sold solution son song soon sound soup source south space speak special speed spice spirit sport spring
square staff stage stand standard star start state statement station status stay steak steel step stock stone stop
storage store story straight street strong structure student studio study style subject submit subtotal subway success
sugar suite summary summer sun super supply support sure surface sushi sweet switch symbol system table talk target
taste tax taxi tea teacher team technology telephone television tell temple ten terminal terms test text thank theatre
theory thing think third though thought thousand ticket tiger title toast today together toilet tomorrow tonight tool
top total touch tour tower town toy track trade traffic trail train transfer transport travel tree trial trip truck
true trust try turn twelve twenty type under union unique unit united university until update upon upper urban use user
vacation valid valley value variety various vehicle version video view village vintage visit visitor voice volume vote
wait walk wall want war warm warning wash waste watch water wave wear weather website wedding week weekend weight
welcome west wheel whether white whole why wide wife wild win window wine winter wireless wish within without woman
women wonder wood word worth write wrong yard yellow yes yesterday yet yield yoga young youth zebra zero zinc zip zone
zoo
""".split()

NAMES = """
Adam Ahmed Alex Alice Anna Anthony Barbara Ben Carlos Charles Chen Chris Daniel David Diana Edward Elena Elizabeth
Emma Eva Felix Frank George Grace Hannah Harry Henry Ivan Jack James Jane Joe John Jose Julia Karen Kate Kevin Kim Kumar
Laura Lee Leo Linda Louis Lucy Maria Martin Mary Max Michael Nancy Nick Oliver Omar Oscar Patrick Paul Peter Quinn
Rachel Raj Richard Robert Ryan Sam Sarah Simon Sophie Steve Susan Thomas Tom Tony Victor William Xavier Yuki Zoe
Anderson Baker Campbell Clark Davis Evans Garcia Hughes Jackson Johnson Jones Lopez McDonald Miller Murphy Nguyen
O'Brien Patel Rossi Schmidt Singh Smith Taylor Thompson Walker Wang Wilson Wright Africa America Amsterdam Asia
Australia Berlin Boston Brazil Britain California Canada Chicago China Delhi Dublin Egypt England English Europe
Florida France French Germany Hollywood India Indian Italy Japan Kenya Korea London Madrid Malaysia Mexico Miami Mumbai
Oxford Pacific Paris Quebec Rome Seattle Singapore Spain Sydney Texas Thai Tokyo Toronto Vegas Victoria Virginia
Washington York Zurich Monday Tuesday Wednesday Thursday Friday Saturday Sunday Mr. Mrs. Dr. St. Ltd. Inc. Co. No.
""".split()

MONTHS = "January February March April May June July August September October November December".split()
