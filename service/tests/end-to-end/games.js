// Game fixtures for the browser tests.

/**
 * A 5x5 game with random safe moves up to move 26, and optimal moves from move 27 on.
 * Moves 21 to 24 each change the winner, and blue never recovers from the last of them.
 */
export const LEAD_CHANGE_GAME = [
  33, 40, 28, 32, 43, 37, 14, 35, 34, 30, 52, 59, 57, 10, 50, 24, 56, 11, 20, 25, 51, 46, 1, 13, 21,
  0, 2, 7, 49, 16, 44, 12, 27, 22, 17, 45, 18, 23, 29, 58, 26, 55, 54, 9, 4, 41, 38, 6, 39, 8, 3,
  31, 5, 36, 53, 47, 19, 42, 15, 48,
];

const LEAD_CHANGE_PIECES = `
  r(d5,v) b(e4,v) r(d1,h) b(c5,v) r(b3,v) b(b4,v) r(e4,h) b(f5,v) r(e5,v) b(a5,v)
  r(e2,v) b(f1,v) r(d1,v) b(a4,h) r(c2,v) b(e2,h) r(c1,v) b(b4,h) r(a2,h) b(a1,h)
  r(d2,v) b(e3,v) r(b6,h) b(d4,h) r(b2,h) b(a6,h) r(c6,h) b(c5,h) b(b2,v) r(b3,h)
  r(c3,v) r(c4,h) b(c1,h) r(c2,h) r(c3,h) r(d3,v) r(d3,h) r(d2,h) r(e1,h) b(e1,v)
  b(b1,h) r(b1,v) r(a1,v) r(e5,h) b(e6,h) b(f4,v) b(c4,v) r(b5,h) r(d4,v) r(d5,h)
  r(d6,h) r(b5,v) r(a5,h) r(a4,v) r(f2,v) b(f3,v) r(e3,h) r(a3,v) b(a3,h) b(a2,v)`;

/** Formats `LEAD_CHANGE_GAME` as a championship record. `R` and `B` are the players' names. */
export function createChampionshipRecord(R = "North", B = "South") {
  const pieces = LEAD_CHANGE_PIECES.trim().split(/\s+/);
  return JSON.stringify({ R, B, game: pieces.map((piece) => ({ piece })) });
}

/** A 2x2 game whose first move turns a win into a tie. */
export const SMALL_GAME = "2x2/2,0,1,3,4,5,6,7,8,9,10,11";

/** Returns an 8x8 endgame with open lines in two opposite corners. */
export function createLargeEndgame() {
  const openLines = [0, 1, 8, 9, 72, 73, 74, 62, 63, 70, 71, 141, 142, 143];
  return `8x8:${Array.from({ length: 144 }, (_, line) => (openLines.includes(line) ? 0 : 1)).join("")}`;
}
