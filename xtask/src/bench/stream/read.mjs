// Prints the cursor of each change in the stream.
import { Tracker } from "pr-tracker";

const follow = process.argv.includes("--follow");
const cursors = [];
for await (const { cursor } of new Tracker().events({ follow, after: follow ? "now" : undefined })) {
  if (follow) console.log(cursor);
  else cursors.push(cursor);
}
console.log(cursors.join("\n"));
