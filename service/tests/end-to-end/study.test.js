// A property test of the state modules, without a browser. After every random action, no move or
// ending has been lost, and the URL reproduces the study.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { isOver } from "../../page/rules/position.js";
import { dispatchAction, dispatchSelection } from "../../page/state/actions.js";
import { addEdit } from "../../page/state/editor.js";
import { getPlayedPath, listNodes, listSideLines, selectPath } from "../../page/state/game-tree.js";
import { loadUrl } from "../../page/state/loading.js";
import { showTree } from "../../page/state/play.js";
import { navigate, session } from "../../page/state/session.js";
import { getPosition, playMove } from "../../page/state/study.js";
import { formatUrl, parseLink } from "../../page/state/url.js";

/** @import {Study} from "../../page/state/study.js" */

const INITIAL_QUERIES = [
  "?p=1x2",
  "?p=2x2/0,1,2,3,4,5,6,7,8,9,10,11&at=3&record=on&review=on",
  "?p=1x2/0,1,4&a=Ann&b=Bob&colours=red,blue&ending=B:resignation",
  "?p=1x2&ending=A:forfeit",
  "?p=1x3@-2:1101101110:1-1:B:BA-",
  "?p=2x2/0,1,2&at=1&then=5&sides=1:5,7/2:9&inexact=2:5&vs=B&hints=off",
];

// The state modules use only these three browser globals. No request is ever answered.
globalThis.fetch = () => new Promise(() => {});
const setLocation = (_state, _title, url) => {
  globalThis.location = new URL(url, "http://localhost/");
};
globalThis.history = { pushState: setLocation, replaceState: setLocation };

/** @param {string} url */
function loadStudy(url) {
  setLocation(null, "", url);
  session.study = null;
  loadUrl();
  assert.equal(session.notice, "", url);
  return session.study;
}

/** @param {Study} study */
function listOpenLines(study) {
  const { drawn } = getPosition(study);
  return [...drawn.keys()].filter((line) => !drawn[line]);
}

const pickItem = (items, index) => items[index % items.length];

/**
 * The actions that take a random argument. `guess` and `bestLine` replace the server's response.
 * @type {Record<string, (study: Study, index: number) => void>}
 */
const RANDOM_ACTIONS = {
  // The choice among the first three open lines makes paths coincide often.
  draw: (study, index) =>
    dispatchSelection({ line: pickItem(listOpenLines(study).slice(0, 3), index) }),
  guess: (study, index) => {
    if (study.setup || isOver(getPosition(study))) return;
    navigate(playMove(study, pickItem(listOpenLines(study).slice(0, 3), index), { exact: false }));
  },
  bestLine: (study, index) => {
    const lines = index % 2 ? listOpenLines(study) : listOpenLines(study).toReversed();
    if (study.setup || lines.length === 0) return;
    const tree = selectPath(study.tree, [...getPlayedPath(study.tree), ...lines]);
    showTree(study, { ...tree, ply: study.tree.ply + 1 });
  },
  selectMove: ({ tree }, index) => {
    const paths = [...listSideLines(tree), tree.mainPath];
    const sideLineIndex = index % paths.length;
    dispatchSelection({ sideLineIndex, ply: (index >> 4) % (paths[sideLineIndex].length + 1) });
  },
  edit: (study, index) => {
    const kind = pickItem(["line", "box", "rows", "columns", "penalty", "mover"], index);
    const number = (index >> 4) % 4;
    const values = { penalty: String(-number), mover: pickItem(["A", "B"], number) };
    addEdit(study, { kind, value: values[kind] ?? String(number) });
  },
  // Done replaces the game after an edit, so it is pressed with every edit undone.
  finishUnchangedSetup: ({ setup }) => {
    if (!setup) return;
    dispatchAction("first");
    dispatchAction("finishSetup");
  },
};

const ACTION_NAMES = [
  ...Object.keys(RANDOM_ACTIONS),
  ...["draw", "draw", "draw", "undo", "undo", "redo", "first", "last", "returnToGame"],
  ...["promote", "deleteSideLine", "review", "reviewSideLine", "closeReview", "cancel", "hints"],
  ...["setUp", "clear", "cancelSetup"],
];

/**
 * Returns one string for each move and each ending in the tree.
 * @param {Study} study
 */
function collectContents({ tree }) {
  const entries = listNodes(tree).flatMap(({ path, node: { ending } }) =>
    ending ? [`${path}`, `${path} ${ending.winner}:${ending.reason}`] : [`${path}`],
  );
  return new Set(entries);
}

/**
 * @param {string} name The action that turned `before` into `after`.
 * @param {Study} before
 * @param {Study} after
 */
function assertNothingLost(name, before, after) {
  const lost = [...collectContents(before).difference(collectContents(after))];
  const added = [...collectContents(after).difference(collectContents(before))];
  assert.deepEqual(
    added.filter((entry) => entry.includes(":")),
    [],
    "an ending was added or moved",
  );
  assert.deepEqual(after.names, before.names);
  if (name === "deleteSideLine" && !before.setup) {
    const listOthers = ({ tree }) =>
      listSideLines(tree).filter((path) => `${path}` !== `${before.tree.currentPath}`);
    assert.deepEqual(listOthers(after), listOthers(before));
  } else {
    assert.deepEqual(lost, []);
  }
  const canTakeBack = name === "draw" && before.computer && !before.showReview;
  if (!["promote", "reviewSideLine"].includes(name) && !canTakeBack) {
    const oldGame = before.tree.mainPath;
    const isFixed = before.isRecord || before.showReview;
    assert.deepEqual(after.tree.mainPath.slice(0, isFixed ? undefined : oldGame.length), oldGame);
  }
  if (["undo", "redo", "first", "last"].includes(name)) {
    assert.deepEqual(after.tree.currentPath, before.tree.currentPath);
  }
}

test("no action loses a move or an ending, and a reload changes nothing", () => {
  const actions = fc.array(fc.tuple(fc.constantFrom(...ACTION_NAMES), fc.nat(4095)), {
    maxLength: 60,
    size: "max",
  });
  const property = fc.property(fc.constantFrom(...INITIAL_QUERIES), actions, (query, steps) => {
    let study = loadStudy(query);
    for (const [name, index] of steps) {
      if (name in RANDOM_ACTIONS) RANDOM_ACTIONS[name](study, index);
      else dispatchAction(name);
      const { href } = location;
      assertNothingLost(name, study, session.study);
      study = session.study;
      assert.deepEqual(loadStudy(href), study, href);
      assert.equal(location.href, href);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a tree too large for a query string continues in the fragment", () => {
  let study = loadStudy("?p=5x5/0");
  for (let first = 1; first < 30; first++) {
    for (let second = 30; second < 60; second++) {
      study = { ...study, tree: selectPath(study.tree, [first, second]) };
    }
  }
  const url = new URL(formatUrl(study), location.href);
  assert.equal(url.search, "?p=5x5/0&at=0&then=29,59");
  assert.equal(listSideLines(study.tree).length, 29 * 30);
  assert.deepEqual(loadStudy(url.href), study);
  assert.deepEqual(parseLink(url.href), study);
});

test("a guess in an address without indices marks that move in every variation", () => {
  const { tree } = loadStudy("?p=2x2/0,5&sides=0:1,5/1:7&inexact=2:5");
  const guesses = listNodes(tree).filter(({ node }) => node.isGuess);
  assert.deepEqual(
    guesses.map(({ path }) => path),
    [
      [0, 5],
      [1, 5],
    ],
  );
});
