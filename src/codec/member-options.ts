import type { RandomAccess } from "../io/sources/source.ts";
import type { MemberOptions } from "./members/member-reader.ts";

/** How members are read under the options of `readWarc`. */
export function memberOptions(
  { recover, skim, rereadBodies }: Partial<Record<"recover" | "skim" | "rereadBodies", boolean>>,
  source: RandomAccess | undefined,
  offset: number,
): MemberOptions {
  const fastPath: MemberOptions["fastPath"] = async (...given) =>
    new (await import("./skim/skimmer.ts"))[skim ? "Skimmer" : "HeadReader"](...given);
  return { rereadBodies, recover, source, offset, fastPath: skim || rereadBodies ? fastPath : undefined };
}
