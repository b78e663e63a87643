import type { RandomAccess } from "../io/sources/source.ts";
import type { MemberOptions } from "./members/member-reader.ts";

/** How members are read under the options of `readWarc`. */
export function memberOptions(
  {
    recover,
    skim,
    borrow,
    rereadBodies = borrow,
  }: Partial<Record<"recover" | "skim" | "borrow" | "rereadBodies", boolean>>,
  source: RandomAccess | undefined,
  offset: number,
): MemberOptions {
  const fastPath: MemberOptions["fastPath"] = async (...given) =>
    new (await import("./skim/skimmer.ts")).Skimmer(...given);
  return { rereadBodies, recover, source, offset, fastPath: skim ? fastPath : undefined };
}
