import * as z from "zod";

/** A URL that may hold placeholders, such as `{block}`. */
export const link = z
  .string()
  .max(500)
  .regex(/^https?:\/\/[^\s{}/]+(\/\S*)?$/, "expected an http or https URL, with placeholders only after the host");
