// faithlab.run_lab, for every k at once. explorer.js runs this function's source as a web worker,
// since a page opened from file:// may not load a worker from a file. So it must be self-contained.
function explorerWorker() {
  "use strict";
  const T = 8;
  const ALL = 2 ** T - 1;
  const STEPS_BETWEEN_MESSAGES = 50;
  const features = Array.from({ length: T }, (_, t) => t);
  const sigmoid = (z) => 1 / (1 + Math.exp(-z));
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  let recipe, job;

  function unpack({ y, noise, jitter }) {
    const floats = (text) =>
      new Float64Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
    return { y: Float64Array.from(y), noise: floats(noise), jitter: floats(jitter) };
  }

  // Matrices are flat: row i starts at i * T.
  function generate({ y, noise, jitter }, settings) {
    const base = new Float64Array(T);
    base[recipe.loud] = settings.salience;
    base[recipe.second] = settings.second_salience;
    const x = noise.slice();
    const alpha = new Float64Array(x.length);
    const attended = new Float64Array(x.length);
    for (let i = 0, row = 0; i < y.length; i++, row += T) {
      for (const t of recipe.signal) x[row + t] += settings.mu * (2 * y[i] - 1);
      let total = 0;
      for (let t = 0; t < T; t++) total += alpha[row + t] = Math.exp(base[t] + jitter[row + t]);
      for (let j = row; j < row + T; j++) attended[j] = (alpha[j] /= total) * x[j];
    }
    return { x, alpha, attended, y };
  }

  // The loss's derivatives by the 8 weights, then by the bias. Nearly all the time goes here, so
  // the sums over features are written out, and each pass is a loop of its own.
  function gradient(w, a, y, decay, error) {
    const n = y.length;
    const w0 = w[0], w1 = w[1], w2 = w[2], w3 = w[3], w4 = w[4], w5 = w[5], w6 = w[6], w7 = w[7];
    const b = w[T];
    for (let i = 0, j = 0; i < n; i++, j += 8) {
      error[i] =
        a[j] * w0 + a[j + 1] * w1 + (a[j + 2] * w2 + a[j + 3] * w3) +
        (a[j + 4] * w4 + a[j + 5] * w5 + (a[j + 6] * w6 + a[j + 7] * w7)) + b;
    }
    for (let i = 0; i < n; i++) error[i] = Math.exp(-error[i]);
    let g0 = 0, g1 = 0, g2 = 0, g3 = 0, g4 = 0, g5 = 0, g6 = 0, g7 = 0, gb = 0;
    for (let i = 0, j = 0; i < n; i++, j += 8) {
      const e = 1 / (1 + error[i]) - y[i];
      g0 += e * a[j]; g1 += e * a[j + 1]; g2 += e * a[j + 2]; g3 += e * a[j + 3];
      g4 += e * a[j + 4]; g5 += e * a[j + 5]; g6 += e * a[j + 6]; g7 += e * a[j + 7];
      gb += e;
    }
    return [g0, g1, g2, g3, g4, g5, g6, g7, gb].map((g, t) => g / n + (t < T ? decay * w[t] : 0));
  }

  // Yields now and then, so that newer settings can replace this job.
  function* fit({ attended, y }, decay) {
    const w = Float64Array.of(...recipe.initialWeights, 0);
    const scratch = new Float64Array(y.length);
    let last;
    for (let step = 1; step <= recipe.steps; step++) {
      last = gradient(w, attended, y, decay, scratch);
      for (let t = 0; t <= T; t++) w[t] -= recipe.rate * last[t];
      if (step % STEPS_BETWEEN_MESSAGES === 0) yield;
    }
    const next = gradient(w, attended, y, decay, scratch);
    if (!(features.reduce((sum, t) => sum + next[t] * last[t], 0) > -1e-10)) {
      throw new Error(`training diverges at decay = ${decay} with these settings`);
    }
    return w;
  }

  function estimate(values) {
    const centre = mean(values);
    const variance = mean(values.map((value) => (value - centre) ** 2));
    return { mean: centre, half: recipe.student * Math.sqrt(variance / (values.length - 1)) };
  }

  // Comparison.outcome, for paired differences in which more is better.
  function outcome(differences) {
    const differing = differences.filter((d) => Math.abs(d) > recipe.rounding).length;
    const { mean, half } = estimate(differences);
    if (differing === 0) return "equal";
    if (differing < 6 || Math.abs(mean) <= half) return "cannot tell";
    return mean > 0 ? "better" : "worse";
  }

  // A set of features is a bit mask. sizes[mask] counts its members.
  const sizes = new Uint8Array(ALL + 1);
  const subsets = new Float64Array(T + 1);
  for (let mask = 1; mask <= ALL; mask++) subsets[(sizes[mask] = sizes[mask >> 1] + (mask & 1))]++;

  // One row's predicted class, and the confidence in it with each set of features kept.
  function confidences(terms, bias, kept) {
    kept[0] = bias;
    for (let t = 0, bit = 1; t < T; t++, bit *= 2) {
      for (let mask = 0; mask < bit; mask++) kept[bit + mask] = kept[mask] + terms[t];
    }
    const predicted = kept[ALL] > 0 ? 1 : 0;
    for (let mask = 0; mask <= ALL; mask++) {
      const p = sigmoid(kept[mask]);
      kept[mask] = predicted ? p : 1 - p;
    }
    return predicted;
  }

  // The floor and the ceiling of row i, from every rationale of every size.
  function survey(kept, { floor, ceiling }, i) {
    for (let k = 0; k < T; k++) {
      ceiling[0][k][i] = -Infinity;
      ceiling[1][k][i] = Infinity;
    }
    for (let mask = 1; mask <= ALL; mask++) {
      const k = sizes[mask] - 1;
      const comprehensiveness = kept[ALL] - kept[ALL ^ mask];
      const sufficiency = kept[ALL] - kept[mask];
      floor[0][k][i] += comprehensiveness / subsets[k + 1];
      floor[1][k][i] += sufficiency / subsets[k + 1];
      ceiling[0][k][i] = Math.max(ceiling[0][k][i], comprehensiveness);
      ceiling[1][k][i] = Math.min(ceiling[1][k][i], sufficiency);
    }
  }

  function audit({ x, alpha, attended, y }, w) {
    const columns = () => features.map(() => new Float64Array(y.length));
    // Indexed by name, metric, k - 1 and row.
    const raw = {};
    for (const name of ["occlusion", "attention", "random", "floor", "ceiling"]) {
      raw[name] = [columns(), columns()];
    }
    const [attention, importance] = [columns(), columns()];
    const correct = new Float64Array(y.length);
    const kept = new Float64Array(ALL + 1);
    let profile;
    for (let i = 0, row = 0; i < y.length; i++, row += T) {
      const terms = features.map((t) => attended[row + t] * w[t]);
      const predicted = confidences(terms, w[T], kept);
      correct[i] = predicted === y[i] ? 1 : 0;
      const rankings = {
        occlusion: features.map((t) => (importance[t][i] = kept[ALL] - kept[ALL ^ (1 << t)])),
        attention: features.map((t) => (attention[t][i] = alpha[row + t])),
        random: recipe.randomScores[i],
      };
      for (const [name, scores] of Object.entries(rankings)) {
        let cited = 0;
        // The sort is stable, so the earlier feature wins a tie, as in Python.
        [...features].sort((s, t) => scores[t] - scores[s]).forEach((t, k) => {
          cited |= 1 << t;
          raw[name][0][k][i] = kept[ALL] - kept[ALL ^ cited];
          raw[name][1][k][i] = kept[ALL] - kept[cited];
        });
      }
      survey(kept, raw, i);
      if (i === recipe.profile) {
        profile = { predicted, terms, x: x.slice(row, row + T), kept: kept.slice() };
      }
    }
    return {
      accuracy: estimate(correct),
      bias: w[T],
      alpha: attention.map(mean),
      importance: importance.map(mean),
      curves: Object.fromEntries(
        Object.entries(raw).map(([name, both]) => [name, both.map((byK) => byK.map(estimate))]),
      ),
      againstFloor: [1, -1].map((sign, m) =>
        raw.attention[m].map((rows, k) => outcome(rows.map((v, i) => sign * (v - raw.floor[m][k][i])))),
      ),
      profile,
    };
  }

  function* run({ id, settings }) {
    try {
      const w = yield* fit(generate(recipe.train, settings), settings.decay);
      postMessage({ id, run: audit(generate(recipe.probe, settings), w) });
    } catch (error) {
      postMessage({ id, error: error.message });
    }
  }

  // A message to itself lets the page's messages in, without the delay that a timer adds.
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    if (job.next().done) job = undefined;
    else port2.postMessage(null);
  };
  onmessage = ({ data }) => {
    if (data.recipe) {
      recipe = { ...data.recipe, train: unpack(data.recipe.train), probe: unpack(data.recipe.probe) };
    } else {
      if (!job) port2.postMessage(null);
      job = run(data);
    }
  };
}
