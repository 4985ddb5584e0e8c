// A judged pair: the two texts, each judge's vote in each order, and why a side forfeited.

function contestOf({ goal, original, sides, ballots, expected }, held) {
  const names = sides.map(({ name }) => name);
  const texts = sides.map(({ name, text, forfeit }) =>
    make(
      "div",
      "text",
      make("h4", "", name),
      text === null ? make("p", "quiet", "It gave no text.") : make("pre", "prose", text),
      forfeit && make("p", "forfeit", `${name} forfeits, since it failed the check that comes before judging: ${forfeit}`),
    ),
  );
  const asked = ballots.filter(({ calls }) => calls.length);
  return make(
    "section",
    "contest",
    facts([["The goal", goal], ["The original", original]]),
    make("div", "sides", texts),
    expected && make("p", "expected", make("strong", "", "The right verdict: "), { win: `${names[0]} wins`, loss: `${names[1]} wins`, tie: "a tie" }[expected]),
    sides.some(({ forfeit }) => forfeit)
      ? make("p", "", make("strong", "", `${verdictOf(ballots[0].verdict, sides)}. `), "No judge was asked.")
      : votesOf(ballots, sides),
    asked.length > 0 && folded("The judges' calls", () => asked.flatMap(({ calls }) => callsOf(calls, held))),
  );
}

function votesOf(ballots, sides) {
  if (!ballots.length) return make("p", "quiet", "The judge has not finished this pair.");
  const columns = [...sides.map(({ name }) => `vote with ${name} shown first`), "verdict"];
  const rows = ballots.map(({ judge, judge_model, picks, verdict }) => {
    // In the second order the texts change places.
    const votes = [0, 1].map((order) => (picks[order] ? sides[(picks[order] - 1 + order) % 2].name : order in picks ? "unreadable" : "none yet"));
    const cells = [...votes, verdictOf(verdict, sides)].map((text, column) => {
      const cell = make("td", "words", text);
      cell.dataset.label = columns[column];
      return cell;
    });
    return make("tr", "", make("th", "words", judge, " ", make("span", "quiet", judge_model)), cells);
  });
  const headings = ["judge", ...columns].map((name) => make("th", "words", name));
  return make("table", "figures votes", make("thead", "", make("tr", "", headings)), make("tbody", "", rows));
}

function verdictOf(verdict, [first, second]) {
  const words = {
    win: `${first.name} wins`,
    loss: `${second.name} wins`,
    tie: first.text === second.text ? "A tie: the texts are the same" : "No winner: the vote flipped with the order",
    unreadable: "No winner: a vote could not be read",
    excluded: "Both forfeit, so the pair is left out",
  };
  return words[verdict] ?? verdict;
}
