// Compares the page's implementation of the rules and of position text with the server's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { applyMove, computeFinalScore } from "../../page/rules/position.js";
import { formatGame, formatPosition, parseGame, parsePosition } from "../../page/rules/text.js";
import { startServer } from "./server.js";

const STARTS = [
  "1x1",
  "2x3@-3",
  "4x1",
  "2x2:000000000000:B",
  "2x3:10011000111000000",
  "2x3:10011000111000000:B",
  "2x3:10011000111000000:0-1",
  "2x3:10011000111000000:0-1:B",
  "1x3:1101101110:1-1:A",
  "1x3:1101101110:A:BA-",
  "1x3:1101101110:B:XA-",
  "1x3:1101101110:B:-A-",
];

/** Returns the open lines in an order that depends only on `seed`. */
function shuffleOpenLines({ drawn }, seed) {
  const getSortKey = (line) => Math.sin(seed * 1000 + line * line);
  return [...drawn.keys()]
    .filter((line) => !drawn[line])
    .sort((a, b) => getSortKey(a) - getSortKey(b));
}

const toScorePair = (score) => score && [score.A, score.B];

test("the page plays and writes games as the server does", async (context) => {
  const server = await startServer();
  context.after(() => server.stop());
  const fetchRoute = async (route, p) => (await fetch(`${server.url}/v1/${route}?p=${p}`)).json();
  for (const [seed, text] of STARTS.entries()) {
    const start = parsePosition(text);
    const moves = shuffleOpenLines(start, seed);
    for (let length = 0; length <= moves.length; length++) {
      const played = moves.slice(0, length);
      const position = played.reduce(applyMove, start);
      const original = `${text}/${played}`;
      assert.deepEqual(parseGame(formatGame(start, played)), { start, moves: played }, original);
      for (const p of [original, formatGame(start, played), formatPosition(position)]) {
        const board = await fetchRoute("board", p);
        const owners = position.owners.map((owner) => (owner === "X" ? null : owner));
        assert.deepEqual(
          board.boxes.map((box) => box.owner),
          owners,
          p,
        );
        assert.equal(board.mover, position.mover, p);
        assert.deepEqual(board.score, toScorePair(position.score), p);
      }
      const { value, outcome } = await fetchRoute("position", original);
      assert.deepEqual(
        outcome?.final_score ?? null,
        toScorePair(computeFinalScore(position, value)),
        original,
      );
    }
  }
});

test("the page rejects invalid position text, so that the server parses it", () => {
  const texts = [
    "0x2",
    "13x1",
    "2x2@-101",
    "1x1:111",
    "1x1:1111:0-0:A",
    "1x1:1110:A:B",
    "2x2/0,0",
    "2x2/12",
    "2x2/1.0",
    "2x2/1/2",
  ];
  for (const text of texts) assert.equal(parseGame(text), null, text);
});
