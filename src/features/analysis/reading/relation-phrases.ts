import { loose } from "./patterns.ts";

interface Phrase {
  type: string;
  /** Matches all that stands between two names. In it, `@` is another name, `¤` an amount and `§` a date. */
  pattern: RegExp;
  /** The relationship runs from the second name to the first. */
  reversed: boolean;
}

const AUX =
  "(?:(?:has|have|had|also|then|later|already|still|now|currently|previously|just|first|finally|recently|duly|hereby|formerly|since) ){0,3}";
const IS = `${AUX}(?:(?:is|was|are|were|been) )?${AUX}`;
const THE = String.raw`(?:(?:the|an?|our|my) )?(?:[\w-]+ ){0,2}`;
const SOME = String.raw`(?:(?!not?\b|nothing|and\b|but\b|that\b)[\w¤§'’@-]+,? ){0,10}?`;
const SUM = String.raw`(?:(?:[\w-]+ ){0,4}¤ (?:[\w§-]+ ){0,4}?|(?:the |a )?(?:rent|deposit|money|funds|balance|invoice|fee) )`;
const JOB =
  "(?:employee|director|manager|officer|engineer|partner|president|ceo|cfo|cto|founder|accountant|assistant|analyst|associate|nurse|teacher|supervisor|secretary|driver|clerk|agent|chair|head|developer|consultant|technician)";
const LAWYER = "(?:attorneys?|counsel|solicitors?|lawyers?|barrister)";

// Each line: the type, the phrases that run forwards, and those that run backwards.
const PHRASES: [string, string, string?][] = [
  [
    "paid",
    `${AUX}(?:(?:re)?paid (?:back )?|refunded |reimbursed |(?:(?:re)?paid|wired|transferred|sent|refunded|remitted) ${SUM}to |made a payment ${SOME}to |(?:sent|wired|gave) (?=\\$))`,
    `${IS}paid ${SOME}by |${AUX}received ${SUM}from `,
  ],
  [
    "owes",
    `${AUX}(?:owe[sd]? (?:${SUM}to )?|borrowed ${SUM}from )`,
    `${IS}owed ${SUM}by |${AUX}(?:lent|loaned) (?:${SUM}to )?`,
  ],
  [
    "employed_by",
    `${IS}(?:work(?:s|ed|ing) (?:as ${SOME})?(?:for|at) |(?:employed|hired) (?:as ${SOME})?(?:by|at) |${THE}${JOB} (?:of|at|with|for) )|${AUX}joined (?=#)|(?:of|from) (?=#)`,
    `${AUX}(?:employ(?:s|ed)|hired|fired|dismissed) |['’]s ${JOB},? `,
  ],
  [
    "represents",
    `${IS}(?:represent(?:s|ed|ing)|act(?:s|ed|ing) (?:for|on behalf of)|appear(?:s|ed|ing) for|(?:as )?${THE}${LAWYER} (?:for|to|of)) `,
    `${IS}represented by |${AUX}(?:retained|instructed) |['’]s ${LAWYER},? (?:is )?`,
  ],
  [
    "sued",
    `${IS}(?:sue[sd]|suing|(?:filed|brought|brings|issued|commenced|files) ${THE}(?:suit|lawsuit|claim|complaint|action|proceedings) ${SOME}against) `,
    `${IS}(?:being )?sued by `,
  ],
  [
    "landlord_of",
    `${IS}(?:${THE}(?:landlord|landlady|lessor) (?:of|to|for) |(?:lease[sd]|rent(?:s|ed)|lets?|sublet) ${SOME}to )`,
    `${IS}(?:${THE}(?:tenant|lessee) of |(?:lease[sd]|rent(?:s|ed|ing)) ${SOME}from )|['’]s (?:landlord|landlady),? (?:is )?`,
  ],
  [
    "wrote_to",
    `${AUX}(?:e-?mailed|texted|messaged|wrote to|written to|replied to|sent ${THE}(?:letter|e-?mail|notice|message|text) to) `,
    `${AUX}received ${THE}(?:letter|e-?mail|notice|message) from `,
  ],
  [
    "owns",
    `${AUX}(?:own(?:s|ed)|acquired|bought|purchased) (?=#)|${IS}${THE}(?:owner|parent company) of `,
    `${IS}(?:(?:wholly )?(?:owned|acquired|bought) by|${THE}subsidiary of) `,
  ],
  [
    "spouse_of",
    `${IS}(?:married(?: to)?|${THE}(?:wife|husband|spouse) of) `,
    `(?:['’]s|and (?:his|her)) (?:wife|husband|spouse),? (?:is )?`,
  ],
];

/** After the words comes a mark for what follows: `#` for an organisation, `$` for a name and then an amount. */
export const RELATION_PHRASES: Phrase[] = PHRASES.flatMap(([type, ...directions]) =>
  directions.flatMap((source, backwards) =>
    source ? [{ type, pattern: loose(`^(?:${source})(?:the )?[#$]?$`, "iu"), reversed: backwards === 1 }] : [],
  ),
);
