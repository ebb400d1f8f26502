// The lines that a mail client writes above the text that it quotes or forwards.

/** Longer lines are never headings, which also keeps these patterns fast. */
const MAX_HEADING_CHARS = 400;
const MAX_HEADER_LINES = 30;

const oneOf = (words: string): string =>
  `(?:${words
    .trim()
    .split(/\s*[,\n]\s*/)
    .join("|")})`;

const WROTE =
  oneOf(`wrote, writes, schrieb, a écrit, escribió, escreveu, ha scritto, schreef, skrev, kirjoitti,
  napisał\\(a\\), napisała?, pisze, napsal\\(a\\), napsala?, írta, a scris, yazdı, έγραψε, написал\\(а\\), написала?,
  пишет, пише, va escriure, menulis, đã viết, כתב, كتب, 写道, 寫道, 작성, のメッセージ, 書きました`);
const QUOTED_MESSAGE = oneOf(`original (?:e-?mail|message), reply message, forwarded message, forwarded by,
  ursprüngliche nachricht, original-?nachricht, weitergeleiteten? nachricht, message d.origine, mail (?:d.origine|original),
  message (?:original|transféré|réexpédié), mensaje (?:original|reenviado), mensagem (?:original|encaminhada),
  messaggio (?:originale|inoltrato), (?:oorspronkelijke?|origineel|doorgestuurd) bericht, ursprungligt meddelande,
  oprindelig (?:besked|meddelelse), opprinnelig melding, alkuperäinen viesti, wiadomość oryginalna, oryginalna wiadomość,
  původní (?:e-mail|zpráva), (?:исходное|пересылаемое|перенаправленное) сообщение, 原始邮件, 原始郵件, 转发的?邮件,
  回复的原邮件, 元のメッセージ, 원본 메[일시]`);

const FROM = oneOf(
  "from, von, de, da, van, från, fra, lähettäjä, od, feladó, kimden, от, від, από, 发件人, 寄件者, 差出人, 보낸 ?사람",
);
const SUBJECT =
  oneOf(`subject, betreff, objet, sujet, asunto, assunto, oggetto, onderwerp, ämne, emne, aihe, temat,
  předmět, tárgy, konu, тема, θέμα, 主题, 主旨, 件名, 제목`);
const OTHER_FIELD =
  oneOf(`sent, date, to, cc, bcc, reply[- ]to, importance, attachments, gesendet, datum, an, kopie,
  antwort an, envoyé, à, a, pour, répondre à, enviad[oa](?: el| em)?, fecha, para, data, inviato, verzonden, aan,
  skickat, till, sendt, dato, til, kopia?, lähetetty, vastaanottaja, wysłan[eo], do, odesláno, komu, elküldve, címzett,
  gönderil(?:en|di), kime, tarih, отправлено, дата, кому, копия, надіслано, 发送时间, 发送日期, 收件[人者], 抄送, 日期,
  寄件日期, 送信日時, 宛先, 보낸 ?날짜, 받는 ?사람`);

const field = (labels: string): RegExp => new RegExp(`^\\*{0,2}${labels} ?\\*{0,2}[:：]`, "iu");
const [IS_FROM, IS_SUBJECT, IS_OTHER] = [field(FROM), field(SUBJECT), field(OTHER_FIELD)];
const SAYS_WROTE = new RegExp(`(?<![a-z])${WROTE}(?![a-z])`, "iu");
const ENDS_IN_WROTE = new RegExp(`${WROTE}\\s*-*$`, "iu");
const DIVIDER = new RegExp(
  `^[-_=—–]{2,} ?(?:\\S+ )?${QUOTED_MESSAGE}|^(?:\\S+ ){0,2}${QUOTED_MESSAGE} ?:$`,
  "iu",
);
const RULE = /^[-_=—–]{3,}$/;
/** How a sentence like "On Monday at 9:15, Ada wrote:" starts. */
const OPENER = /^[-\s]*(?:(?:on|am|le|el|il|em|op|den|dne|w dniu|dnia) |[在于]|\d|\p{L}{2,4}\.?,? \d)/iu;

const hasAddress = (text: string): boolean => /\w@[\w-]+\.\w/.test(text);
const hasTime = (text: string): boolean => /\d[:h]\d\d\b|\s\d?\d\.\d\d[\s,]/.test(text);
const hasDate = (text: string): boolean => /(?<!\d)(19|20)\d\d(?!\d)|\d\d?[./]\d\d?[./]\d\d/.test(text);

/**
 * How many lines, from `start` on, introduce a quote. `isAboveQuote` tells whether the text from a given line on is
 * marked with ">", in which case less proof is needed.
 */
export function headingLength(lines: string[], start: number, isAboveQuote: (at: number) => boolean): number {
  const line = lines[start] ?? "";
  if (!line || line.length > MAX_HEADING_CHARS) return 0;
  if (DIVIDER.test(line)) return 1;
  if (!RULE.test(line)) return headerLength(lines, start) || attributionLength(lines, start, isAboveQuote);
  const next = lines[start + 1] ? start + 1 : start + 2;
  return headerLength(lines, next) || attributionLength(lines, next, isAboveQuote) ? 1 : 0;
}

/** A copy of a mail's headers: "From:", "Sent:", "To:", "Subject:". */
function headerLength(lines: string[], start: number): number {
  const isField = (line = ""): boolean => [IS_FROM, IS_SUBJECT, IS_OTHER].some((label) => label.test(line));
  if (!isField(lines[start])) return 0;
  let end = start + 1;
  for (let at = end; at < Math.min(lines.length, start + MAX_HEADER_LINES); at++) {
    const [above = "", line = ""] = lines.slice(at - 1, at + 1);
    const isWrapped = at === end && (/[,;<:]$/.test(above) || (above.length > 60 && isField(lines[at + 1])));
    if (isField(line) || (line && isWrapped)) end = at + 1;
    else if (line) break;
  }
  const header = lines.slice(start, end);
  const fields = header.filter((line) => isField(line));
  // "From: London, To: Paris, Date: 3 May" is a customer's own trip, so it takes a subject or an address too.
  const isMail = fields.some((line) => IS_SUBJECT.test(line)) || header.some(hasAddress);
  const isShort = header.every((line) => line.length <= 5 * MAX_HEADING_CHARS);
  return fields.length >= 3 && fields.some((line) => IS_FROM.test(line)) && isMail && isShort
    ? end - start
    : 0;
}

/** "On Monday at 9:15, Ada <ada@example.com> wrote:", which a client may have wrapped over three lines. */
function attributionLength(lines: string[], start: number, isAboveQuote: (at: number) => boolean): number {
  const first = lines[start] ?? "";
  const mayWrap = hasDate(first) && hasTime(first) && (OPENER.test(first) || /<$|@/.test(first));
  for (let length = 1; length <= (mayWrap ? 3 : 1); length++) {
    const last = lines[start + length - 1];
    // A line with a date of its own starts another sentence, and the one above it is the sender's.
    if (!last || last.length > MAX_HEADING_CHARS || (length > 1 && hasDate(last) && hasTime(last))) return 0;
    const text = lines.slice(start, start + length).join(" ");
    if (!/[:：][\s-]*$/.test(text) && !ENDS_IN_WROTE.test(text)) continue;
    const isDated = hasDate(text) && hasTime(text);
    const isSigned = /@[\w.-]+(?: ?[<[]mailto:\S+)? ?[>)\]]? ?[:：]$/.test(text) && /[<(]/.test(text);
    const saysWrote = SAYS_WROTE.test(text);
    if ((saysWrote && (isDated || hasAddress(text))) || (isDated && isSigned)) return length;
    const isLikely =
      isSigned || (saysWrote && (hasDate(text) || text.length < 60)) || (isDated && OPENER.test(text));
    return isLikely && isAboveQuote(start + length) ? length : 0;
  }
  return 0;
}

/** Whether these lines look like a heading in any language. It is asked only where a known message follows them. */
export function looksLikeHeading(lines: string[]): boolean {
  const text = lines.join(" ");
  const isHeader =
    lines.length >= 2 && lines.every((line) => /^[^:：]{1,25}[:：]/.test(line) || RULE.test(line));
  const isAttribution = lines.length === 1 && text.length < 150 && (/[:：]$/.test(text) || hasAddress(text));
  return isHeader ? hasAddress(text) || hasTime(text) : isAttribution && hasDate(text) && hasTime(text);
}
