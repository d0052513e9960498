// The Play view. #/play offers a new game, and #/play?run=NAME one against that run's champion.
// #/play?id=ID is a game in progress, which play/game.js draws.

import { address, card, el, figures, fill, loadStyles, problem, table } from "../dom.js";
import { counted, whole } from "../format.js";
import { latestOnly, note, pager } from "../parts.js";
import { gameName, gameTitle, howToPlay, outcomeBadge, showGame, startGame } from "../play/game.js";
import { get, REFUSED } from "../server.js";

export async function show(main, visit) {
  await loadStyles("/static/play/play.css");
  const id = visit.query.get("id");
  await (id === null ? showLobby(main, visit) : showGame(main, id, visit.signal));
}

// The lobby: choosing a game, a seat and the opponents, beside the results so far.

const RUN = "run:";
const MILLISECONDS = [100, 300, 1000, 3000];
const ABOUT = new Map([
  ["champion", "The evolved network that comes with Ludogen."],
  ["ladder", "Its level, from 1 to 8, follows your last five results."],
  ["easy", "For a beginner. It often makes a plausible mistake."],
  ["medium", "For someone who knows the game."],
  ["hard", "Plays as well as it can in a moment."],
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

const CRUSHER_LEVELS = ["easy", "medium", "hard", "expert"];

async function showLobby(main, visit) {
  const { query, signal } = visit;
  const form = card("New game", el("p", { class: "muted" }, "Loading…"));
  const [open, results] = [el("div", { class: "open" }), el("div", { class: "stack results" })];
  const columns = [el("div", { class: "stack" }, open, form), results];
  main.append(el("h1", {}, "Play"), el("div", { class: "columns lobby" }, columns));
  showResults(results, visit);
  fill(open, drawOpenGames(await get("play/open", {}, signal)));
  const offers = await get("play/menu", { run: query.get("run") }, signal).catch((error) => {
    if (error.status !== REFUSED) throw error;
    form.before(problem(error));
    return get("play/menu", {}, signal);
  });
  const rival = RUN + query.get("run");
  const ofRun = offers.find(({ opponents }) => opponents.includes(rival));
  const first = ofRun ?? offers.find(({ spec }) => spec === query.get("game")) ?? offers[0];
  const draw = (choice) => {
    const focused = document.activeElement.id;
    fill(form, el("h2", {}, "New game"), fields(offers, choice, draw, signal));
    if (focused) document.getElementById(focused)?.focus();
  };
  draw({ offer: first, seat: 0, rivals: ofRun ? [rival] : first.defaults });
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

/**
 * The form for a `choice` of {offer, seat, rivals, time, level}. `rivals` are repeated to fill the
 * seats, `time` is their milliseconds for a move, and `level` is the difficulty of a run's champion.
 * Any change calls `draw` with the new choice.
 */
function fields(offers, choice, draw, signal) {
  const { offer, seat, time } = choice;
  const others = offer.seats.map((_, index) => index).filter((index) => index !== seat);
  const rivals = others.map((_, index) => choice.rivals[index % choice.rivals.length]);
  const hasRun = rivals.some((spec) => spec.startsWith(RUN));
  const [levels, difficulty] = [[null, ...offer.difficulties], (hasRun && choice.level) || null];
  const change = (changes) => draw({ ...choice, rivals, ...changes });
  const switchTo = (next) => {
    const kept = next.name === offer.name && choice.isChosen;
    const stay = kept && rivals.every((spec) => next.opponents.includes(spec));
    const [seatThere, rivalsThere] = [seat < next.seats.length ? seat : 0, stay && rivals];
    change({ offer: next, seat: seatThere, rivals: rivalsThere || next.defaults, isChosen: stay });
  };
  const names = [...new Set(offers.map(({ name }) => name))];
  const variants = offers.filter(({ name }) => name === offer.name);
  const notice = el("div", { class: "muted", role: "status" });
  const start = ({ target }) => {
    const players = rivals.toSpliced(seat, 0, "human").map((spec, at) => [`seat${at + 1}`, spec]);
    const terms = { milliseconds: difficulty ? null : time, difficulty };
    const request = { game: offer.spec, ...Object.fromEntries(players), ...terms };
    startGame(request, target, notice, signal);
  };
  return [
    field(
      "Game",
      toggles("game", names.map(gameTitle), names.indexOf(offer.name), (index) =>
        switchTo(offers.find(({ name }) => name === names[index])),
      ),
    ),
    variants.length > 1 && field("Variant", variantList(variants, offer, switchTo)),
    field(
      "Your seat",
      toggles("seat", offer.seats, seat, (index) => change({ seat: index })),
    ),
    others.map((other, index) =>
      field(
        offer.seats[other],
        rivalList(offer, other, rivals[index], (picked) =>
          change({ rivals: rivals.with(index, picked), isChosen: true }),
        ),
      ),
    ),
    hasRun &&
      field(
        "Level",
        toggles(
          "level",
          levels.map((name) => name ?? "full strength"),
          levels.indexOf(difficulty),
          (index) => change({ level: levels[index] }),
        ),
      ),
    !difficulty &&
      rivals.some((spec) => offer.timed.includes(spec)) &&
      field(
        "Thinking",
        timeList(time, (picked) => change({ time: picked })),
      ),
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
    const attributes = {
      id: `${id}-${index}`,
      "aria-pressed": pressed,
      onclick: () => pick(index),
    };
    return el("button", attributes, title);
  });
}

function variantList(variants, current, pick) {
  const options = variants.map(({ spec, title }) => option(spec, title, current.spec));
  const onchange = ({ target }) => pick(variants[target.selectedIndex]);
  return el("select", { id: "variant", "aria-label": "Variant", onchange }, options);
}

function rivalList({ name, opponents, seats }, seat, current, pick) {
  const group = (label, ofRuns) => {
    const members = opponents.filter((spec) => spec.startsWith(RUN) === ofRuns);
    const title = (spec) => (ofRuns ? spec.slice(RUN.length) : spec);
    const options = members.map((spec) => option(spec, title(spec), current));
    return members.length > 0 && el("optgroup", { label }, options);
  };
  const onchange = ({ target }) => pick(target.value);
  const learns = name === "crusher" && CRUSHER_LEVELS.includes(current);
  const attributes = { id: `rival-${seat}`, "aria-label": seats[seat], onchange };
  return [
    el("select", attributes, group("Your runs", true), group("Built in", false)),
    el("small", {}, learns ? "Learns from every game you play." : ABOUT.get(current.split(":")[0])),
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

// The games that were begun on this dashboard and are not over.

const LADDER = "Finish or resign it before your next ladder game.";

function drawOpenGames(games) {
  const about = ({ opponents, latest, must_be_finished: isOwed }) => [
    opponents.join(", "),
    el("small", {}, isOwed ? LADDER : latest),
  ];
  const link = ({ id }) => el("a", { class: "button", href: address("play", { id }) }, "Go on");
  const columns = [
    { title: "Game", cell: ({ game }) => gameName(game), class: "wraps" },
    { title: "Against", cell: about, class: "wraps" },
    { title: "", cell: link, number: true },
  ];
  return games.length > 0 && card("Open games", table(columns, games));
}

// The person's results, as `ludogen scores` prints them.

const PAIRING = [
  { title: "Game", cell: ({ game }) => gameName(game), class: "wraps" },
  { title: "Against", cell: (row) => row.opponents.join(", "), class: "wraps" },
];
const count = (title, key) => ({ title, cell: (row) => whole(row[key]), number: true });
const TOTALS = [...PAIRING, count("Won", "wins"), count("Drawn", "draws"), count("Lost", "losses")];
const LATEST = [
  { title: "Date", cell: (row) => row.date.slice(0, 16).replace("T", " "), class: "wide-only" },
  ...PAIRING,
  { title: "Result", cell: (row) => outcomeBadge(row.outcome) },
  { title: "", cell: ({ line }) => el("a", { href: address("review", { line }) }, "Review") },
];

/** `turnTo(start)` shows the page that skips the newest `start` games. */
function drawResults(scores, start, turnTo) {
  const { wins, draws, losses, ladder, rivalries, latest, unreadable_lines, page } = scores;
  const skipped = `Skipped: ${counted(unreadable_lines, "unreadable line")} of the log.`;
  const none = note("The games that you finish, on this page or in a terminal, appear here.");
  const total = wins + draws + losses;
  const pages = pager({ start, page, total }, turnTo);
  return [
    figures(
      ["Won", whole(wins), `of ${counted(total, "game")}`],
      ["Lost", whole(losses), `and ${whole(draws)} drawn`],
      ladder && ["Checkers ladder", `Level ${ladder.level}`, aboutLadder(ladder)],
    ),
    scores.ladder_problem && problem(scores.ladder_problem),
    card("Your results", rivalries.length ? table(TOTALS, rivalries) : none),
    total > 0 && card("Latest games", table(LATEST, latest), pages),
    unreadable_lines > 0 && el("p", { class: "muted" }, skipped),
  ];
}

function aboutLadder({ recent }) {
  return recent ? `latest ${[...recent].join(" ")}` : "of 8";
}
