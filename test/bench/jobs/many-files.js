// many-files.js DIRECTORY CAPTURES [all]: replays URLs all over a directory, or reads every capture in it.
import { replayFetch } from "warc-streams";
import { openArchive } from "warc-streams/node";

const [directory, captures, all] = process.argv.slice(2);
const COUNT = 5000;
const archive = await openArchive(directory);
if (all) {
  let records = 0;
  for await (const { body } of archive) records += Number((await body.bytes()).length > 0);
  if (records !== Number(captures)) throw new Error(`${records} captures were read`);
  console.log(JSON.stringify({ records }));
} else {
  const fetch = replayFetch(archive);
  async function answer(round) {
    const number = (round * 2_654_435_761) % Number(captures);
    const page = await (await fetch(`http://example.com/${number}`)).text();
    if (!page.startsWith(`page ${number % 4 === 3 ? (number >> 2) << 2 : number} `))
      throw new Error(`page ${number} is wrong`);
  }
  await answer(1);
  const first = performance.now();
  for (let round = 0; round < COUNT; round++) await answer(round + 2);
  const each = (performance.now() - first) / COUNT;
  const beforeMiss = performance.now();
  await fetch("http://example.com/absent").catch(({ code }) => code === "not-archived" || process.exit(1));
  console.log(JSON.stringify({ first: first / 1000, each, miss: (performance.now() - beforeMiss) / 1000 }));
}
