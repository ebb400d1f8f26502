// How staff say "tell the customer" and "keep this to yourself" in languages other than English.
// Each field is a regular expression, matched in any letter case.

interface Language {
  /** It starts a clause and runs right up to the message, so "tell the customer nothing" cannot match. */
  telling: string;
  /** "But" and "because", which end the message and start staff's own remark. */
  aside: string;
  /** It marks a text as not for customers. */
  secrecy: string;
}

const KUNDE = "(?:(?:de[mnr]|die|allen?) )?kund(?:en|in|innen)";
const CLIENTE = "(?:al|allo?|alla|ai|aos?|[aào]|a l[ao]s?|il) client[aei]s?";

export const LANGUAGES: Language[] = [
  // German
  {
    telling: `(?:bitte )?(?:(?:sag|teil|erklär|informier|antwort)(?:e|en sie)?(?: bitte)? (?:${KUNDE}|ihm|ihr|ihnen)(?: bitte| nur| einfach| mit)*|(?:de[mnr] kund(?:en|in) (?:bitte |nur )?sagen|${KUNDE} (?:bitte |nur )?(?:mitteilen|informieren)))(?:[,:]| dass)`,
    aside: ", (?:aber|weil|denn|da) ",
    secrecy: String.raw`vertraulich|\bintern[:!]|\bnur intern|\binterne[rs]? (?:info|hinweis)|\bgeheim\b|\b(?:nicht|nie|niemals) (?:weitergeben|sagen|erwähnen|mitteilen|verraten)|\b(?:sag|erwähn|verrat)\w*(?: \w+){0,3} (?:nicht|nie|niemals|keinesfalls)\b`,
  },
  // Spanish
  {
    telling: `(?:por favor )?(?:(?:d[ií](?:ga)?|dec[ií]r|inf[oó]rm[ae]r?|expl[ií](?:car?|que)|av[ií]s[ae]r?)(?:les?(?: ${CLIENTE})?| ${CLIENTE}))(?:(?: de)? que |:)`,
    aside: ", pero | porque | ya que ",
    secrecy: String.raw`confidencial|uso interno|\binterno:|\b(?:no|nunca|sin) (?:les? |se lo |lo )?(?:diga|decir|mencion|revel|compart)`,
  },
  // French
  {
    telling:
      "(?:merci d['’e] ?|veuillez )?(?:di(?:s|tes|re)|(?:inform|expliqu|indiqu)e[zr]?)(?:-lui|-leur| (?:aux?|à la|l[ea]|les) cliente?s?)(?: qu[e'’]| ?:)",
    aside: ", (?:mais|car) | parce qu",
    secrecy: String.raw`confidentiel|usage interne|\binterne ?:|\b(?:ne|sans) (?:pas |jamais )?(?:lui |leur |le )?(?:di(?:s|tes|re)\b|mentionn|révél|divulgu)`,
  },
  // Italian
  {
    telling: `(?:per favore )?(?:digli|dille|(?:di['’ì]?|dite|dire|(?:inform|spieg|comunic)a(?:te|re)?) ${CLIENTE})(?: che |:)`,
    aside: ", ma | perch[éè] ",
    secrecy: String.raw`confidenziale|\briservato:|\b(?:non|senza) (?:dir(?:e|gli|le|lo)\b|menzion|rivel)`,
  },
  // Portuguese
  {
    telling: `(?:por favor )?(?:diga|diz|dizer|inform[ae]r?|expli(?:que|car?)|avis[ae]r?)(?:-lhes?| ${CLIENTE})(?:(?: de)? que |:)`,
    aside: ", (?:mas|pois) | porque ",
    secrecy: String.raw`sigiloso|\b(?:não|sem) (?:lhes? )?(?:diga|dizer|mencion|revel)`,
  },
  // Dutch
  {
    telling: "(?:zeg tegen|vertel|laat|informeer) (?:(?:de )?klant(?:en)?|hem|haar)(?: weten)?(?:,? dat |:)",
    aside: ", (?:maar|want) | omdat ",
    secrecy: String.raw`vertrouwelijk|\bniet (?:delen|zeggen|vertellen|noemen)|\b(?:zeg|vertel)(?: \w+){0,3} (?:niet|nooit)\b`,
  },
  // Chinese
  {
    telling: "[请請]?(?:告[诉訴知]|通知)(?:客[户戶]|[顾顧]客|用[户戶])",
    aside: "但|因[为為]",
    secrecy: "保密|机密|内部使用|(?:不要|[请請]勿|不得|[别別])(?:告[诉訴知]|透露|提及)",
  },
];
