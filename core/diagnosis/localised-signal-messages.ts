/** What a shell prints for a signal: glibc's words in de, fr, es, it, pt, ru, pl, zh, ja and ko. */
const TRANSLATIONS = {
  'Segmentation fault': `Speicherzugriffsfehler, Erreur de segmentation, Violación de segmento,
    Errore di segmentazione, Falha de segmentação, Ошибка сегментирования,
    Naruszenie ochrony pamięci, 段错误, 程式記憶體區段錯誤, 세그멘테이션 오류`,
  'Bus error': `Bus-Zugriffsfehler, Erreur du bus, Error del bus, Errore di bus,
    Erro no barramento, Ошибка шины, Błąd szyny, 总线错误, 匯流排錯誤, バスエラー, 버스 오류`,
  'Illegal instruction': `Ungültiger Maschinenbefehl, Instruction non permise, Instrucción ilegal,
    Istruzione non consentita, Instrução ilegal, Недопустимая инструкция, Błędna instrukcja,
    非法指令, 無效指令, 명령어가 잘못됨`,
  'Floating point exception': `Gleitkomma-Ausnahme, Exception en point flottant,
    Excepción de coma flotante, Eccezione in virgola mobile, Exceção de ponto flutuante,
    Исключение в операции с плавающей точкой, Błąd w obliczeniach zmiennoprzecinkowych,
    浮点数例外, 浮點數例外, 浮動小数点例外, 부동 소수점 예외`,
  Aborted: `Abgebrochen, Abandon, Abortado, Annullato, Аварийный останов, Przerwane, 已放弃, 中止,
    중지됨`,
  Killed: `Getötet, Processus arrêté, Ucciso, Morto, Убито, Unicestwiony, 已杀死,
    強制結束, 強制終了, 죽었음`,
};

const ENGLISH = new Map(
  Object.entries(TRANSLATIONS).flatMap(([english, all]) =>
    all.split(/,\s+/).map((words) => [words, english]),
  ),
);

const PREFIXES = [
  // Nothing, or the number of a process or job
  /^|\d |\][+-] {1,2}/,
  // The program may die in the middle of a line: in dots, a case or a figure of progress.
  /^\.|\.\. ?|\): |[\d%|\])],? ?|\d ?\w{1,3}\/(?:s|it)/,
];

/** What stands before a shell's word for a signal, and not before the same word in prose. */
export const BEFORE_SIGNAL = `(?:${PREFIXES.map(({ source }) => source).join('|')})`;

const CORE_DUMPED = /(?: ?[(（][^)）]{1,40}[)）])?/.source;
const BEFORE_COMMAND = /(?= {2}| \S{0,80}\/|$)/.source;
const REPORT = new RegExp(
  // The word comes first, so that other lines are not searched for what may stand before it.
  `(${[...ENGLISH.keys()].join('|')})(?<=(?:${BEFORE_SIGNAL}|: )\\1)${CORE_DUMPED}${BEFORE_COMMAND}`,
);

/** The line with a shell's report of a signal put into English, which is all that rules know. */
export function withEnglishSignal(line: string): string {
  return line.replace(REPORT, (_, words: string) => `${ENGLISH.get(words)}  `);
}
