// Choosing a game, a seat and the opponents, beside the results so far.

import { card, el, fill, problem } from "../dom.js";
import { latestOnly } from "../parts.js";
import { get } from "../server.js";
import { gameTitle, howToPlay, startGame } from "./common.js";
import { drawOpenGames } from "./open.js";
import { drawResults } from "./results.js";

const RUN = "run:";
const MILLISECONDS = [100, 300, 1000, 3000];
const ABOUT = new Map([
  ["champion", "The evolved network that comes with Ludogen."],
  ["ladder", "Its level, from 1 to 8, follows your last five results."],
  ...["easy", "medium", "hard", "expert"].map((name) => [name, "Learns from every game you play."]),
  ["run", "The champion of this run, as it is now."],
  ["simple", "Follows a few rules of thumb."],
  ["race", "Looks ahead, and works out who would arrive first."],
  ["level", "Looks ahead and counts pieces, at a fixed level."],
  ["search", "Looks this many moves ahead."],
  ["mc", "Plays each move out many times, and takes the best."],
  ["mcts", "Grows a tree of the moves that do best when played out."],
  ["aggressive", "Plays its penalty cards as soon as it can."],
  ["unaggressive", "Holds its penalty cards back."],
  ["random", "Plays any legal move."],
]);

export async function showLobby(main, visit) {
  const { query, signal } = visit;
  const form = card("New game", el("p", { class: "muted" }, "Loading…"));
  const [open, results] = [el("div", { class: "open" }), el("div", { class: "stack results" })];
  const columns = [el("div", { class: "stack" }, open, form), results];
  main.append(el("h1", {}, "Play"), el("div", { class: "columns lobby" }, columns));
  showResults(results, visit);
  fill(open, drawOpenGames(await get("play/open", {}, signal)));
  const offers = await get("play/menu", { run: query.get("run") }, signal);
  const rival = RUN + query.get("run");
  const ofRun = offers.find(({ opponents }) => opponents.includes(rival));
  const first = ofRun ?? offers.find(({ spec }) => spec === query.get("game")) ?? offers[0];
  const draw = (choice) => {
    const focused = document.activeElement.id;
    fill(form, el("h2", {}, "New game"), fields(offers, choice, draw, signal));
    if (focused) document.getElementById(focused)?.focus();
  };
  draw({ offer: first, seat: 0, rivals: ofRun ? [rival] : first.defaults });
  if (query.has("run") && !ofRun) {
    const reason = "It has no champion yet, or its game's file was not given to --game.";
    form.before(problem(`${query.get("run")} cannot play here. ${reason}`));
  }
}

function showResults(results, { query, signal, remember }) {
  const [errors, body] = [el("div"), el("div", { class: "stack" })];
  const turnTo = latestOnly(async (start) => {
    remember({ start: start || null });
    fill(body, drawResults(await get("play/scores", { start }, signal), start, turnTo));
  }, errors);
  fill(results, errors, body);
  turnTo(Number(query.get("start")) || 0);
}

/** `rivals` are repeated as often as it takes to fill the seats. `time` is theirs for a move. */
function fields(offers, choice, draw, signal) {
  const { offer, seat, time } = choice;
  const others = offer.seats.map((_, index) => index).filter((index) => index !== seat);
  const rivals = others.map((_, index) => choice.rivals[index % choice.rivals.length]);
  const change = (changes) => draw({ ...choice, rivals, ...changes });
  const switchTo = (next) => {
    const kept = next.name === offer.name && choice.isChosen;
    const stay = kept && rivals.every((one) => next.opponents.includes(one));
    const [seatThere, rivalsThere] = [seat < next.seats.length ? seat : 0, stay && rivals];
    change({ offer: next, seat: seatThere, rivals: rivalsThere || next.defaults, isChosen: stay });
  };
  const names = [...new Set(offers.map(({ name }) => name))];
  const variants = offers.filter(({ name }) => name === offer.name);
  const notice = el("div", { class: "muted", role: "status" });
  const start = ({ target }) => {
    const players = rivals.toSpliced(seat, 0, "human").map((one, at) => [`seat${at + 1}`, one]);
    const request = { game: offer.spec, ...Object.fromEntries(players), milliseconds: time };
    startGame(request, target, notice, signal);
  };
  return [
    field("Game", toggles("game", names.map(gameTitle), names.indexOf(offer.name), (index) =>
      switchTo(offers.find(({ name }) => name === names[index])),
    )),
    variants.length > 1 && field("Variant", variantList(variants, offer, switchTo)),
    field("Your seat", toggles("seat", offer.seats, seat, (index) => change({ seat: index }))),
    others.map((other, index) =>
      field(offer.seats[other], rivalList(offer, other, rivals[index], (picked) =>
        change({ rivals: rivals.with(index, picked), isChosen: true }),
      )),
    ),
    rivals.some((one) => offer.timed.includes(one)) &&
      field("Thinking", timeList(time, (picked) => change({ time: picked }))),
    field("", el("button", { id: "start", class: "primary", onclick: start }, "Start the game")),
    notice,
    howToPlay(offer.rules),
  ];
}

function field(title, ...controls) {
  const attributes = { class: "field", role: "group", "aria-label": title || null };
  return el("div", attributes, el("span", {}, title), el("div", { class: "row" }, controls));
}

function toggles(id, titles, current, pick) {
  return titles.map((title, index) => {
    const pressed = String(index === current);
    const attributes = { id: `${id}-${index}`, "aria-pressed": pressed, onclick: () => pick(index) };
    return el("button", attributes, title);
  });
}

function variantList(variants, current, pick) {
  const options = variants.map(({ spec, title }) => option(spec, title, current.spec));
  const onchange = ({ target }) => pick(variants[target.selectedIndex]);
  return el("select", { id: "variant", "aria-label": "Variant", onchange }, options);
}

function rivalList({ opponents, seats }, seat, current, pick) {
  const group = (label, ofRuns) => {
    const members = opponents.filter((one) => one.startsWith(RUN) === ofRuns);
    const options = members.map((one) => option(one, ofRuns ? one.slice(RUN.length) : one, current));
    return members.length > 0 && el("optgroup", { label }, options);
  };
  const onchange = ({ target }) => pick(target.value);
  const attributes = { id: `rival-${seat}`, "aria-label": seats[seat], onchange };
  return [
    el("select", attributes, group("Your runs", true), group("Built in", false)),
    el("small", {}, ABOUT.get(current.split(":")[0])),
  ];
}

function timeList(current, pick) {
  const timed = MILLISECONDS.map((time) => option(time, `${time / 1000} s a move`, current));
  const onchange = ({ target }) => pick(Number(target.value) || null);
  const attributes = { id: "time", "aria-label": "Thinking time", onchange };
  return el("select", attributes, option(0, "As it usually does", current), timed);
}

function option(value, title, current) {
  return el("option", { value, selected: value === current }, title);
}
