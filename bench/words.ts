const VOCABULARY = 200_000;
const SYLLABLES = [..."bdfghklmnprtvz"].flatMap((consonant) => [..."aiou"].map((vowel) => consonant + vowel));
export const FUNCTION_WORDS =
  "the of and to a in is that it was for on with as we i be at by this had not are but from".split(" ");

function wordOfRank(rank: number): string {
  let word = "";
  for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return FUNCTION_WORDS[rank] ?? word;
}

/** Made-up words by Zipf's law. */
export function zipfWords(length: number, random: () => number): string {
  return Array.from({ length }, () => wordOfRank(Math.floor(VOCABULARY ** random()) - 1)).join(" ");
}
