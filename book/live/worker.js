// Python's thread. It is sent every file that it needs, since a page on disk can fetch none.
let kernel;

async function unpack(base64) {
  const packed = await fetch(`data:application/gzip;base64,${base64}`);
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).blob();
}

async function start({ files, book }) {
  const blobs = {};
  for (const [name, base64] of Object.entries(files)) blobs[name] = await unpack(base64);
  const load = async (name) => import(`data:text/javascript,${encodeURIComponent(await blobs[name].text())}`);
  const { loadPyodide } = await load("pyodide.mjs");
  const { default: createPyodideModule } = await load("pyodide.asm.mjs");
  self.fetch = async (url) =>
    new Response(blobs[String(url).split("/").pop()], { headers: { "Content-Type": "application/wasm" } });
  const pyodide = await loadPyodide({
    indexURL: "file:///",
    lockFileContents: await blobs["pyodide-lock.json"].text(),
    createPyodideModule,
    env: { MPLBACKEND: "agg" },
  });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const name of ["wheels.zip", "faithlab.zip"]) {
    pyodide.unpackArchive(await blobs[name].arrayBuffer(), "zip", { extractDir });
  }
  // tqdm would start a thread, and a browser's Python has none.
  pyodide.runPython("import tqdm; tqdm.tqdm.monitor_interval = 0");
  kernel = pyodide.pyimport("page_kernel").Kernel(book, (cell, kind, text) => postMessage({ cell, kind, text }));
}

onmessage = async ({ data }) => {
  try {
    if (data.files) await start(data);
    else kernel.run(data.sources, data.cell);
    postMessage({ kind: "done" });
  } catch (error) {
    postMessage({ kind: "failed", text: String(error) });
  }
};
