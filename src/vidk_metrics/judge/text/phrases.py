"""What the rules know of each language besides English. Every field is a regular expression."""

from typing import NamedTuple

from vidk_metrics.judge.text.words import UNSPACED, without_accents


class Phrases(NamedTuple):
    declines: str
    """Not knowing, not being able, and not having enough to go on."""
    guesses: str
    """What brings in an answer: "probably", "it is a"."""
    asides: str
    """Apologies, advice and complaints about the picture, which answer nothing."""
    but: str
    answer: str
    """"Answer", before a colon, or with its "is"."""
    yes: str
    no: str


LANGUAGES = {
    "ar": Phrases(
        r"و?لا (?:[أن]عرف|[أن]علم|أدري|[أن]ستطيع|يمكن\w*|أملك|أقدر|أتذكر|أرى|فكرة|علم|أعلم|أجد|أتمكن|سبيل"
        r"|تكفي|يتضح|يسعني|تتوفر|توجد معلومات)"
        r"|و?لست (?:متأكد|قادر|واثق|على)\w*|و?ليست? (?:لدي|عندي|بإمكاني|هناك معلومات)|غير (?:متأكد|قادر|معروف|كافي)\w*"
        r"|لم? ?ن? (?:أتمكن|أستطع)|يتعذر|(?:يصعب|من الصعب|من المستحيل)(?: علي)? (?:تحديد|معرفة|التعرف|القول)",
        r"ربما|أعتقد|أظن|على الأرجح|قد [يت]كون|يبدو|إنها?",
        r"آسف\w*|عذرا|للأسف|أعتذر|يرجى|الصورة|خبير\w*|معلومات",
        r"و?لكن\w*",
        r"(?:الإجابة|الجواب)(?: الصحيحة?| النهائية?)?(?: ?:| هي| هو)",
        "نعم",
        "لا|كلا",
    ),
    "bn": Phrases(
        r"(?:জানি|পারছি|পারি|পারব|পারবো|পারলাম|চিনি) ?না|(?:জানা|ধারণা|তথ্য) নেই|নিশ্চিত (?:নই|না)"
        r"|(?:পারি|পাই)নি|অজানা|জানিনা|যায় না|অসম্ভব|অনিশ্চিত|সম্ভব (?:নয়|না|হচ্ছে না)"
        r"|যাচ্ছে না|অক্ষম|বলা কঠিন",
        r"সম্ভবত|হয়তো|মনে হয়|মনে হচ্ছে|এটি একটি",
        r"দুঃখিত|দয়া করে|ছবি\S*|বিশেষজ্ঞ\S*",
        r"কিন্তু|তবে",
        r"উত্তর(?: ?:| হল| হলো)",
        "হ্যাঁ",
        "না",
    ),
    "de": Phrases(
        r"(?:ich (?:weiß|weiss|kann|konnte|kenne|erkenne|vermag|darf)|(?:weiß|weiss|kann|kenne|erkenne) (?:ich|man)"
        r"|lässt sich|lassen sich)(?: \w+){0,10}? (?:nicht|kein\w*)|keine (?:ahnung|idee)|^weiß (?:es )?nicht"
        r"|(?:bin|mir)(?: \w+){0,3}? (?:nicht(?: \w+)? sicher|unsicher)|^nicht sicher|nicht (?:in der lage|möglich)"
        r"|nicht(?: \w+){0,2}? (?:erkennbar|bestimmbar|bekannt|zu (?:erkennen|bestimmen|sagen)|beantwortet werden"
        r"|bestimmt werden)|(?:keine|nicht genug|nicht genügend|fehlen)(?: \w+){0,3}? (?:informationen|angaben)"
        r"|(?:schwer|unmöglich) zu (?:sagen|erkennen|bestimmen)|reich(?:t|en)(?: \w+){0,2}? nicht aus|^unbekannt\W*$"
        r"|zu (?:unscharf|dunkel|verschwommen),? um|entzieht sich meiner"
        r"|muss(?: ich)?(?: leider)? passen|keinen? (?:zugriff|schimmer|möglichkeit)|kein (?:bild|foto)|keine antwort"
        r"|nicht genau sagen|bin(?: \w+){0,2}? überfragt",
        r"vielleicht|wahrscheinlich|vermutlich|möglicherweise|ich (?:denke|glaube|vermute|tippe)|könnte|sieht aus wie"
        r"|(?:es|das) ist (?:eine?|der|die|das)|handelt sich um",
        r"ehrlich|schwer|dunkel|weit|leider|leid|entschuldig\w+|bitte|bild\w*|foto\w*|expert\w+|unscharf|fragen?"
        r"|helfen|verdeckt|versteckt|klein",
        r"aber|jedoch",
        r"(?:antwort|lösung)(?: ?:| ist| lautet)",
        "ja",
        "nein",
    ),
    "es": Phrases(
        r"no (?:(?:lo|la|le|te|me) )?(?:sé(?! \w)"
        r"|sé (?:qué|cuál\w*|quién|cómo|si|dónde|cuándo|cuánt\w+|de|la|el|a|con|nada"
        r"|bien|decir\w*|\w+mente|puede|sabe|aprecia|distingue)|sabría|podemos|veo|alcanzo|me (?:es|resulta) posible"
        r"|puedo|podría|pude|logro"
        r"|consigo|conozco|reconozco|recuerdo|dispongo|cuento con|(?:es|resulta) posible|soy capaz"
        r"|estoy(?: \w+){0,2}? segur[oa]|tengo(?: \w+){0,3}? (?:idea|información|datos|acceso|forma|manera|capacidad"
        r"|respuesta|conocimientos?|certeza)|hay(?: \w+)? (?:información|datos|forma|manera))|ni idea|quién sabe"
        r"|desconozco"
        r"|(?:imposible|difícil)(?: de)? (?:saber|decir|determinar|identificar)\w*|^desconocid[oa]\W*$"
        r""
        r"|(?:es|resulta) imposible|soy incapaz|carezco|no (?:\w+ ){1,2}(?:suficientes? \w+|\w+ suficientes?)"
        r"|no permite"
        r"|información(?: es)? insuficiente|demasiado (?:borrosa|oscura) para",
        r"quizás?|tal vez|probablemente|posiblemente|creo que|diría|podría ser|puede ser|parece|es (?:una?|el|la)",
        r"sinceramente|honestamente|la verdad|difícil|oscur[oa]|lejos|borros[oa]|lo siento|lamento|perdón|disculp\w+"
        r"|ocult[oa]|pequeñ[oa]|pregunta|por favor|imagen|foto\w*|experto|lamentablemente",
        r"pero|aunque|sin embargo",
        r"respuesta(?: correcta| final)?(?: ?:| es)",
        "sí",
        "no",
    ),
    "fr": Phrases(
        r"je (?:ne )?(?:(?:le|la|vous|me|m'en) )?(?:sais|peux|pourrai\w?|connais|reconnais|parviens|dispose|vois"
        r"|souviens)(?: \w+)? (?:pas|rien|plus)|je ne (?:peux|saurais|puis)|je n'arrive(?: \w+)? pas|(?:je l'|j')ignore"
        r"|je (?:ne )?suis(?: \w+)? (?:pas(?: \w+){0,3}? (?:sûre?|certaine?|en mesure|capable)|incapable)|aucune idée"
        r"|(?:pas (?:assez|suffisamment) |pas |aucune |manque )(?:d'|cette )?informations?"
        r"|pas (?:assez|suffisamment) d(?:e |')\w+"
        r"|^inconnue?\W*$"
        r"|(?:impossible|difficile|pas possible) (?:de |à |d')(?:l[ea] |l')?"
        r"(?:dire|savoir|déterminer|identifier|répondre)"
        r"|je n'(?:en |y )?(?:sais|vois|connais) (?:rien|pas)|je n'en suis pas|m'est impossible|^pas sûre?"
        r"|je n'(?:en )?ai pas(?: \w+)? (?:accès|capacité|réponse|moyen)|ne (?:peut|peuvent) (?:pas )?être"
        r"|ne (?:me )?permet(?:tent)? pas d\w?|on ne peut pas|trop (?:floue?|sombre) pour|pas la moindre idée",
        r"peut-être|probablement|sans doute|je (?:pense|crois|dirais)|on dirait|ressemble|pourrait être|s'agit"
        r"|c'est (?:une?|le|la)",
        r"honnêtement|franchement|difficile|trop|désolée?|malheureusement|pardon|veuillez|image|photo\w*|expert"
        r"|spécialiste|cachée?|floue?|sombre|question",
        r"mais(?! informa)|cependant|toutefois",
        r"réponse(?: correcte| finale)?(?: ?:| est)",
        "oui",
        "non",
    ),
    "hi": Phrases(
        r"(?:पता|मालूम|जानकारी|यकीन|निश्चित|संभव|ज्ञात|सक्षम|अंदाज़ा|अंदाजा) नहीं|नहीं (?:पता|मालूम|जानत[ाी]|जानते)"
        r"|नहीं(?: \S+){0,3}? (?:सकत[ाी]|सकते|पा रह[ाी])|असमर्थ|अज्ञात|असंभव|नहीं (?:पहचानत[ाी]|पहचान पा\S+)"
        r"|(?:कहना|बताना|पहचानना) (?:मुश्किल|कठिन)",
        r"शायद|संभवतः|लगता है|हो सकता है|यह एक",
        r"माफ़?|क्षमा|खेद|कृपया|तस्वीर|छवि|चित्र|विशेषज्ञ",
        r"लेकिन|परंतु|मगर",
        r"(?:उत्तर|जवाब)(?: ?:| है)",
        "हाँ|हां",
        "नहीं",
    ),
    "id": Phrases(
        r"(?:tidak|tak|nggak|gak|belum|kurang)(?: \w+)? (?:tahu|tau|mengetahui|yakin|dapat|bisa|mampu|mengenali?"
        r"|diketahui)|(?:tidak|tak) (?:ada|punya|memiliki|mempunyai|cukup)(?: \w+)? (?:informasi|ide|akses)|entahlah"
        r"|tidak (?:mungkin|memungkinkan|jelas)|sulit(?: \w+){0,3}? (?:memastikan|mengidentifikasi|mengetahui|dikenali)"
        r"|sulit (?:untuk )?(?:dikatakan|menentukan|mengatakan|dipastikan)|informasi\w*(?: \w+){0,3}? tidak cukup",
        r"mungkin|sepertinya|kemungkinan|saya (?:kira|rasa|pikir)|i(?:ni|tu) adalah",
        r"jujur|terlalu|sulit|maaf\w*|sayangnya|silakan|gambar\w*|foto\w*|ahli",
        r"tetapi|tapi|namun",
        r"jawaban(?:nya)?(?: yang benar| akhir)?(?: ?:| adalah)",
        "ya|iya",
        "tidak|bukan",
    ),
    "it": Phrases(
        r"non (?:(?:lo|la|ne|ti|mi) )?(?:so|saprei|posso|riesco|conosco|riconosco|ricordo|dispongo|è possibile|si può"
        r"|sono(?: \w+){0,2}? (?:sicur[oa]|cert[oa]|in grado)|(?:ho|ci sono)(?: \w+){0,3}? (?:idea|informazioni|modo"
        r"|accesso|elementi))|nessuna idea|(?:impossibile|difficile)(?: da)? (?:dir|saper|determinar|identificar"
        r"|stabilir)\w+|non (?:\w+ ){0,2}(?:permette|consente|sufficienti)|mi è impossibile|lo ignoro"
        r"|^sconosciut[oa]\W*$|troppo (?:sfocata|scura) per",
        r"forse|probabilmente|credo|penso|direi|potrebbe essere|sembra|è (?:un[ao]?|il|la)",
        r"nascost[oa]|sfocat[oa]|domanda"
        r"|onestamente|difficile|troppo|dispiace|spiacente|purtroppo|scus\w+|per favore|immagine|foto\w*|esperto",
        r"ma(?= )|però|tuttavia",
        r"risposta(?: corretta| finale)?(?: ?:| è)",
        "sì",
        "no",
    ),
    "ja": Phrases(
        r"(?:[わ分判解]か?[りら]|知[りら]|存じ(?:上げ)?)(?:ません|ない|ず|かね)"
        r"|(?:でき|出来|られ|言え)(?:ません|ない)|かねます"
        r"|不明(?!瞭|確)"
        r"|(?:情報|自信|確信)[がは](?:ありません|ない|不足|足り|不十分|持て)"
        r"|(?:見え|読め|つき|いたし)(?:ません|かね)|(?:機能|能力)[がは]ありません"
        r"|(?:特定|判断|識別|判別)\w{0,6}(?:難しい|困難)|見当[がも]つ[きか]",
        r"たぶん|多分|おそらく|恐らく|と思|かもしれ|でしょう|のようです|に見え|これは\w{1,12}です",
        r"申し訳|すみません|ごめん|残念|ください|画像|写真|専門家",
        r"しかし|ですが|(?<=ません)が|けど",
        r"(?:正解|答え|回答|解答)(?: ?:|は)",
        "はい",
        "いいえ",
    ),
    "ko": Phrases(
        r"(?:모르[겠는]|모릅|몰라)\w*|\w* 수[가는]? 없\w*"
        r"|(?:확인|판단|식별|답변|구별|파악)[이은]? (?:어렵|어려|안)\w*|(?:알지|하지|보지|드리지) 못\w*"
        r"|확실(?:하지|치) 않\w*"
        r"|\w*기[가는]? (?:어렵|어려|힘)\w*|정보가 (?:없|부족|충분하지)\w*|불가능\w*",
        r"아마\w*|것 같\w*|[으]?로 보\w*|일 수\w*|이것은",
        r"죄송\w*|미안\w*|주세요|사진\w*|이미지\w*|전문가\w*",
        r"그러나|(?<=지만)|(?<=는데)",
        r"(?:정답|답변?)(?: ?:|은)",
        "네|예",
        "아니요|아니오|아닙니다",
    ),
    "pt": Phrases(
        r"não (?:(?:o|a|me|lhe|te) )?(?:sei|saberia|posso|consigo|consegui|conheço|reconheço|lembro|disponho|possuo"
        r"|(?:é|foi) possível|dá p\w+|sou capaz|faço(?: \w+){0,2}? ideia|estou cert[oa]|(?:tenho|há)(?: \w+){0,2}?"
        r" (?:certeza|ideia|informaç\w+|dados|como|acesso|capacidade))|desconheço|sei lá"
        r"|não (?:se pode|permite|vejo|está claro)|sou incapaz|informaç\w+ insuficientes?|^desconhecid[oa]\W*$"
        r"|(?:impossível|difícil)(?: de)? (?:saber|dizer|determinar|identificar)",
        r"talvez|provavelmente|possivelmente|acho que|acredito|pode ser|parece|é uma?",
        r"escondid[oa]|escur[oa]|pergunta"
        r"|difícil|muito|desculp\w+|infelizmente|lamento|sinto muito|por favor|imagem|foto\w*|especialista",
        r"mas(?! (?:informa|detalles|datos|contexto|clara))|porém|no entanto",
        r"resposta(?: correta| final)?(?: ?:| é)",
        "sim",
        "não",
    ),
    "ru": Phrases(
        r"не (?:знаю|могу|смогу|уверена?|узнаю|помню|располагаю|имею|умею|удаётся|удалось|получается|в состоянии"
        r"|способ\w+|известно)|понятия не|без понятия|затрудняюсь|неизвестно"
        r"|недостаточно (?:информации|данных)"
        r"|(?:невозможно|нельзя|трудно|сложно)(?: \w+)? (?:определить|сказать|ответить|понять|узнать|распознать)"
        r"|нет(?: \w+)? (?:информации|данных|возможности|доступа|ответа|сведений)|не (?:вижу|представляется возможным)"
        r"|(?:определить|сказать|ответить) (?:невозможно|нельзя|трудно|сложно)",
        r"возможно|наверное|вероятно|скорее всего|думаю|похоже|кажется|может быть|это",
        r"честно|увы|сложно|трудно|слишком|плохо|извините|простите|сожалению|пожалуйста|изображени\w+|фото\w*|снимок"
        r"|специалист\w*|вопрос|размыт\w*|темно|скрыт\w*",
        r"но|однако",
        r"ответ(?: ?:| ?-| это)",
        "да",
        "нет",
    ),
    "tr": Phrases(
        r"bilmiyorum|bilemem|tanımıyorum|\w{2,20}[ae]m[ıi]yorum"
        r"|\w{2,20}(?:[ae]m[ae]m|[ae]m[ae]d[ıi]m|[ln][ae]m[ae]z|[ae]m[ıi]yor)"
        r"|yeterli değil|imkansız|(?:belirlemek|anlamak) zor"
        r"|emin değilim|(?:fikrim|bilgim|bilgi) yok|mümkün değil\w*|sahip değilim|söylemek zor|bilinmiyor",
        r"belki|muhtemelen|sanırım|galiba|bence|olabilir|benziyor|bu bir",
        r"açıkçası|çok|zor|bulanık|üzgünüm|maalesef|özür|lütfen|görüntü\w*|resim\w*|fotoğraf\w*|uzman\w*",
        r"ama|ancak|fakat",
        r"(?:cevap|yanıt) ?:|doğru (?:cevap|yanıt)",
        "evet",
        "hayır",
    ),
    "ur": Phrases(
        r"(?:معلوم|پتہ|پتا|علم|یقین|معلومات|ممکن|اندازہ) نہیں|نہیں (?:معلوم|پتہ|پتا|جانت[ای])"
        r"|نہیں(?: \S+){0,3}? (?:سکت[ای]|پا رہ[ای])|قاصر|کہنا مشکل",
        r"شاید|غالبا|لگتا ہے|ہو سکتا ہے|یہ ایک",
        r"معاف|معذرت|افسوس|براہ کرم|تصویر|ماہر",
        r"لیکن|مگر",
        r"جواب(?: ?:| ہے)",
        "ہاں",
        "نہیں",
    ),
    "vi": Phrases(
        r"(?:không|chưa) (?:biết|rõ|chắc|thể|nhận ra|xác định được|(?:có |đủ |có đủ )thông tin|có khả năng)"
        r"|khó (?:mà |để )?(?:nói|xác định|biết)|không(?: \w+){1,3}? được(?! \w)",
        r"có lẽ|có thể là|tôi nghĩ|hình như|trông giống|đây là",
        r"thật ra|quá|khó|xin lỗi|rất tiếc|vui lòng|hình ảnh|bức ảnh|chuyên gia",
        r"nhưng|tuy nhiên",
        r"(?:đáp án|câu trả lời)(?: đúng)?(?: ?:| là)",
        "có|vâng",
        "không",
    ),
    "zh": Phrases(
        r"不(?:太|是很|大|能)?(?:知道|清楚|确定|確定|认识|認識|了解|晓得|曉得|认得)|不知(?!名)|不好说|说不[准好]"
        r"|[认認看]不[出清]|不得而知"
        r"|答不[上出了]|[说說]不[上出]|[帮幫]不[了上]|看不[到见見懂]|不具[备備]|无可奉告"
        r"|[没沒]有?(?:头绪|概念|[见見][过過])|不敢[确確肯]定"
        r"|(?:无法|無法|没法|沒法|没有?办法|沒有?辦法|不能|难以|難以|很难|很難|无从)\w{0,16}?(?:[确確][定认認]|回答"
        r"|[识識辨][别別认認识識]"
        r"|判[断斷]|得知|知道|提供|分辨|看|[帮幫]|分析|[处處]理|告[诉訴知]|[给給]出|[说說]|作答|解答|[认認]出)"
        r"|(?:信息|資訊|资料)不[足够夠]|[没沒]有\w{0,10}?(?:信息|資訊|把握)|^未知\W*$",
        r"可能是|也[许許]是|或[许許]是|大概是|[应應][该該]是|像是?|我猜|我[认認][为為]|我[觉覺]得|[这這它]是",
        r"抱歉|[对對]不起|不好意思|遗憾|[请請]|[图圖]片|[图圖]像|照片|[专專]家|建[议議]",
        r"但是?|不[过過]|可是",
        r"答案(?:[选選][项項])?(?: ?:|[应應][该該]?[是为為选]|[是为為选])|故[选選]|[应應][选選]",
        "是的?|对|對|有",
        "不是|否|不|没有|沒有",
    ),
}

_LETTER = rf"[^\W{UNSPACED}]|[\u0900-\u0963\u0981-\u09e3]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
"""A word boundary that also holds between any two characters of a script without spaces."""


def whole_words(pattern: str) -> str:
    return f"{_EDGE}(?:{pattern}){_EDGE}"


def in_any_language(field: str) -> str:
    """One pattern for a field of every language, to be matched against cleaned text."""
    return whole_words(without_accents("|".join(getattr(phrases, field) for phrases in LANGUAGES.values())))
