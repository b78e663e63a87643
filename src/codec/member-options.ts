import type { RandomAccess } from "../io/sources/source.ts";
import type { MemberOptions } from "./members/member-reader.ts";

/** How members are read under the options of `readWarc`. */
export function memberOptions(
  { recover, skim }: { recover?: boolean; skim?: boolean },
  source: RandomAccess | undefined,
  offset: number,
): MemberOptions {
  const fastPath: MemberOptions["fastPath"] = async (...given) =>
    new (await import("./skim/skimmer.ts")).Skimmer(...given);
  return { recover, source, offset, fastPath: skim ? fastPath : undefined };
}
