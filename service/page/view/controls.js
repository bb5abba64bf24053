// Renders the state of the buttons, the settings and the position editor's form.

import { isOver, PLAYERS } from "../rules/position.js";
import { getElement, renderInto, selectRadio, setVisible } from "./dom.js";
import { getSideName } from "./labels.js";

/** @import {ViewModel} from "./view-model.js" */

/** @param {ViewModel} model */
function renderButtons({ study: { tree, setup }, position, canOnlyGuess }) {
  const stepIndex = setup ? setup.appliedCount : tree.ply;
  const stepCount = setup ? setup.edits.length : tree.currentPath.length;
  const isDisabledById = {
    first: stepIndex === 0,
    undo: stepIndex === 0,
    redo: stepIndex === stepCount,
    last: stepIndex === stepCount,
    best: isOver(position),
    line: isOver(position) || canOnlyGuess,
    judge: tree.mainPath.length === 0,
  };
  // Unlike `disabled`, `aria-disabled` does not remove the focus from a button.
  for (const [id, isDisabled] of Object.entries(isDisabledById)) {
    getElement(id, Element).ariaDisabled = String(isDisabled);
  }
  renderInto("best", canOnlyGuess ? "Guess a move" : "Best move");
}

/** @param {ViewModel} model */
function describeComputer(model) {
  const { computer } = model.study;
  if (!model.position.mover) return "To play the computer, say who is to move in Set up.";
  if (!computer) return "Choose a side to play against the computer.";
  return `The computer plays ${getSideName(model, computer)}, perfectly unless marked ≈.`;
}

/** @param {ViewModel} model */
function renderSettings(model) {
  const { study, position } = model;
  for (const player of PLAYERS) {
    renderInto(`as-${player}`, `As ${getSideName(model, player)}`);
    renderInto(`mover-${player}`, getSideName(model, player));
  }
  selectRadio("sides", study.computer ?? "");
  getElement("sides", HTMLFieldSetElement).disabled = !position.mover;
  renderInto("computer-note", describeComputer(model));
  getElement("hints", HTMLInputElement).checked = study.showHints;
  getElement("legend", HTMLElement).classList.toggle("invisible", !study.showHints);
  getElement("explorer", HTMLElement).classList.toggle("reviewing", study.showReview);
}

/** @param {ViewModel} model */
function renderEditorForm({ study: { setup }, position }) {
  for (const id of ["best", "legend", "panels"]) setVisible(id, !setup);
  setVisible("setup", setup);
  getElement("board", Element).classList.toggle("editable", setup !== null);
  if (!setup) return;
  selectRadio("mover", position.mover ?? "");
  for (const [name, value] of Object.entries({ ...position.size, penalty: position.penalty })) {
    getElement(`setup-${name}`, HTMLSelectElement).value = String(value);
  }
}

/** @param {ViewModel} model */
export function renderControls(model) {
  renderButtons(model);
  renderSettings(model);
  renderEditorForm(model);
}
