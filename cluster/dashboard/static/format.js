// Formatting numbers for people. A null or undefined value is shown as a dash.

const DASH = "–";
const known =
  (format) =>
  (value, ...rest) =>
    value === null || value === undefined ? DASH : format(value, ...rest);

export const whole = known((value) => Math.round(value).toLocaleString("en"));

export const compact = known((value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }),
);

export const percent = known((share) => `${(100 * share).toFixed(1)}%`);

export const signed = known((value, digits = 0) => {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
});

export const duration = known((seconds) => {
  const minutes = Math.round(seconds / 60);
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (minutes < 90) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  if (hours < 48) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
});

/** A score with its interval, which stops at 0 and 100%. This is `percent` of wording.py. */
export function interval({ score, score_error: given }) {
  const error = Math.max(given, 0.001);
  if (error <= score && score <= 1 - error)
    return `${percent(score)} ± ${(100 * error).toFixed(1)}`;
  const ends = [score - error, score + error].map((end) => Math.min(1, Math.max(0, end)));
  return `${percent(score)} (${ends.map((end) => Number((100 * end).toFixed(1))).join(" to ")})`;
}

/** A mean payoff, to the digits that its error supports. */
export const payoff = known((value, error = null) => {
  const size = error || Math.abs(value) / 100 || 1;
  const digits = Math.min(6, Math.max(0, 1 - Math.floor(Math.log10(size))));
  const mean = signed(value, digits).replace("+", "");
  return error === null ? mean : `${mean} ± ${error.toFixed(digits)}`;
});

/** A run's score with any error: a mean payoff if the game has `interests`, or else a share. */
export function measured(score, error, interests) {
  if (interests) return payoff(score, error);
  return error === null ? percent(score) : interval({ score, score_error: error });
}

/** Say what a score was taken against. Where all seats share one payoff, there is no opponent. */
export function against(opponent, interests) {
  if (interests === "shared") return "mean payoff";
  return `${interests ? "mean payoff " : ""}against ${opponent}`;
}

export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** Turn a value, from -1 for last place to 1 for first, into a score from 0 to 1. */
export function scoreOf(value) {
  return (1 + value) / 2;
}

export function ordinal(place) {
  return `${place}${["st", "nd", "rd"][place - 1] ?? "th"}`;
}
