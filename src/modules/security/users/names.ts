import * as z from "zod";
import { normalize } from "../../../lib/normalize.ts";

/** A name of a user or group as it is stored. */
export const folded = (name: string): string => normalize(name.trim()).toLowerCase();

export const userName = z
  .string()
  .overwrite(folded)
  .refine(
    (name) => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+-]{0,99}$/u.test(name),
    "A user's name is one word or an email address",
  );

/** Identity providers name groups freely, as in "/Platform Team". */
export const groupName = z
  .string()
  .overwrite(folded)
  .refine((name) => /^[^\p{C},]{1,200}$/u.test(name), "A group's name is one line without a comma");

export const globList = z.array(z.string().trim().min(1).max(200)).max(200);
