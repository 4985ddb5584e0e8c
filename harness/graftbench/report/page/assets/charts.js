// Draws the figures of charts.py in the colours of the current theme.

const AXIS = {
  gridcolor: "var(--line)",
  zeroline: false,
  zerolinecolor: "var(--muted)",
  fixedrange: true,
  automargin: true,
  tickangle: 0,
};

const LOOK = {
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
  font: { family: "system-ui, sans-serif", size: 12, color: "var(--muted)" },
  hovermode: "closest",
  dragmode: false,
  hoverlabel: { bgcolor: "var(--card)", bordercolor: "var(--muted)", font: { color: "var(--ink)" } },
};

function themed({ data, layout }) {
  const style = getComputedStyle(document.documentElement);
  const axes = { xaxis: { ...AXIS, ...layout.xaxis }, yaxis: { ...AXIS, ...layout.yaxis } };
  return JSON.parse(JSON.stringify({ data, layout: { ...LOOK, ...layout, ...axes } }), (key, value) =>
    key.endsWith("color") && value.startsWith("var(")
      ? style.getPropertyValue(value.slice(4, -1)).trim() || style.getPropertyValue("--muted")
      : value,
  );
}

async function drawCharts(figures, open) {
  for (const place of document.querySelectorAll("[data-chart]")) {
    const { data, layout } = themed(figures[place.dataset.chart]);
    await Plotly.newPlot(place, data, layout, { displayModeBar: false, responsive: true });
    place.on("plotly_click", ({ points: [point] }) => point.customdata && open(...point.customdata));
    // A page of many charts can be read and clicked while the later ones are drawn.
    await new Promise((resume) => setTimeout(resume));
  }
}
