// The page's side of Python: loads it at the first run, takes runs in turn, and stops them.
const FOLDER = document.currentScript.src;

export class Stopped extends Error {}

export function python({ book, files: sizes, version }) {
  const files = {};
  let worker, abandon;
  let turn = Promise.resolve();
  let stops = 0;

  // A script element is the one way to read a file that a page on disk has.
  const read = (name) =>
    (files[name] ??= new Promise((resolve, reject) => {
      const script = document.createElement("script");
      script.src = new URL(`${name}.js?v=${version}`, FOLDER);
      script.onload = () => resolve(script.dataset.file);
      script.onerror = () => {
        delete files[name];
        reject(new Error(`its file ${name}.js did not load`));
      };
      document.head.append(script);
      script.addEventListener("load", () => script.remove());
    }));

  const until = (work) =>
    new Promise((resolve, reject) => {
      abandon = reject;
      work(resolve, reject);
    });

  const ask = (message, show) =>
    until((resolve, reject) => {
      worker.onmessage = ({ data }) => {
        if (data.kind === "done") resolve();
        else if (data.kind === "failed") reject(new Error(data.text));
        else show(data);
      };
      worker.onerror = (event) => reject(new Error(event.message ?? "the browser refused its worker"));
      worker.postMessage(message);
    });

  async function start(progress) {
    const total = Object.values(sizes).reduce((sum, size) => sum + size);
    let arrived = 0;
    const counted = async (name) => {
      const file = await read(name);
      progress(`Loading Python, ${Math.round(total / 1e6)} MB…`, (arrived += sizes[name]) / total);
      return [name, file];
    };
    const loaded = await until((...ends) => Promise.all(Object.keys(sizes).map(counted)).then(...ends));
    progress("Starting Python…");
    const { "worker.js": source, ...rest } = Object.fromEntries(loaded);
    // From disk, browsers start a module worker only from a data address.
    worker = new Worker(`data:text/javascript;base64,${source}`, { type: "module" });
    await ask({ files: rest, book });
  }

  // `show` gets each message of page_kernel.py, and `progress` words and a share that is done.
  function run(sources, cell, show, progress) {
    const before = stops;
    const result = turn.then(async () => {
      if (stops !== before) throw new Stopped();
      try {
        progress(worker ? "Running…" : "Loading Python…");
        if (!worker) await start(progress);
        await ask({ sources, cell }, show);
      } catch (error) {
        worker?.terminate();
        worker = undefined;
        throw error;
      }
    });
    turn = result.catch(() => {});
    return result;
  }

  // Ends this run and those that wait. The next one starts Python again.
  function stop() {
    stops += 1;
    abandon(new Stopped());
  }

  return { run, stop };
}
