// Minifies a project's files, as bundles and one by one. It reads a job as JSON and prints a line
// for each copy. Nothing of the project is run.
const fs = require("fs");
const path = require("path");
const esbuild = require("esbuild");
const terser = require("terser");
const { decode } = require("@jridgewell/sourcemap-codec");

const job = JSON.parse(fs.readFileSync(0, "utf8"));
const COMMON = { logLevel: "silent", legalComments: "none", target: "es2022", tsconfigRaw: {} };
const ENDINGS = ["", ".js", ".ts", ".tsx", ".jsx", ".mjs", "/index.js", "/index.ts", "/index.tsx"];
const DEFINES = /^#?[\w$]+ ?(= ?(async|function|\(|[\w$]+ ?=>|[\w$.(), ]*(memo|Ref|Callback)\)?\()|\([^;]*?\) ?\{)/;

// The source map says what each name was. Only those that may be a function's are kept.
function trueNames(code, map) {
  const lines = code.split("\n"), names = {};
  decode(map.mappings).forEach((segments, row) => {
    for (const [column, , , , name] of segments) {
      const text = lines[row];
      if (name === undefined) continue;
      const isDeclared = /function ?\*? ?$/.test(text.slice(Math.max(0, column - 11), column));
      if (!isDeclared && !DEFINES.test(text.slice(column, column + 80))) continue;
      // The bundler makes these up.
      const isMadeUp = /_default\d*$|^(require|init)_|^__/.test(map.names[name]);
      names[`${row + 1}:${column + 1}`] = isMadeUp ? "" : map.names[name];
    }
  });
  return names;
}

async function minify(maker, fileName, source, turn) {
  const isSpaced = job.varied && turn % 5 === 4;
  const { code, map } =
    maker.startsWith("terser")
      ? await terser.minify(source, {
          toplevel: true,
          sourceMap: true,
          format: { ascii_only: true, comments: false, beautify: isSpaced },
        })
      : await esbuild.transform(source, {
          ...COMMON,
          minifyIdentifiers: true,
          minifySyntax: true,
          minifyWhitespace: !isSpaced,
          sourcemap: true,
          format: /^(im|ex)port /m.test(source) ? "esm" : "cjs",
        });
  console.log(JSON.stringify([maker, fileName, code, trueNames(code, JSON.parse(map))]));
}

// Each file goes into one bundle at most. Whatever else it imports stays an import.
async function bundle(entry, free, format) {
  const resolve = ({ path: wanted, resolveDir, kind }) => {
    if (kind === "entry-point") return { path: wanted };
    const stem = path.resolve(resolveDir, wanted).replace(/\.js$/, "");
    const found = wanted.startsWith(".") && ENDINGS.map((e) => stem + e).find((f) => free.has(f));
    return found ? { path: found } : { path: wanted, external: true };
  };
  const { outputFiles, metafile } = await esbuild.build({
    ...COMMON,
    ...{ entryPoints: [entry], bundle: true, write: false, metafile: true, format },
    ...{ globalName: "bundle", loader: { ".js": "jsx" } },
    plugins: [{ name: "own", setup: (build) => build.onResolve({ filter: /./ }, resolve) }],
  });
  return [outputFiles[0].text, Object.keys(metafile.inputs).map((file) => path.resolve(file))];
}

async function main() {
  const sources = new Map(job.files.map((file) => [file, fs.readFileSync(file, "utf8")]));
  const imports = (file) => sources.get(file).match(/(from |require\()["']\./g)?.length ?? 0;
  const rank = new Map(job.files.map((file) => [file, imports(file) / 4 ** file.split("/").length]));
  const entries = job.files.toSorted((a, b) => rank.get(b) - rank.get(a)).slice(0, 12);
  const left = { ...job.bytes };
  let turn = 0, failures = 0;

  async function offer(shape, fileName, source) {
    const makers = [`terser ${shape}`, `esbuild ${shape}`].filter((m) => source.length <= left[m]);
    for (const maker of job.varied ? makers.slice(0, 1) : makers) {
      left[maker] -= source.length;
      await minify(maker, fileName, source, turn++);
    }
  }

  const free = new Set(job.files);
  for (const entry of entries) {
    if (!free.has(entry)) continue;
    try {
      const format = ["iife", "esm", "cjs"][job.varied ? (job.files.length + turn) % 3 : 0];
      const [source, inputs] = await bundle(entry, free, format);
      if (inputs.length < 5) continue;
      await offer("bundle", "bundle.js", source);
      inputs.forEach((file) => free.delete(file));
    } catch {
      failures++;
    }
  }
  for (const [file, text] of sources) {
    if (Math.max(left["terser module"], left["esbuild module"]) < text.length) continue;
    try {
      const loader = file.endsWith(".ts") ? "ts" : file.endsWith(".tsx") ? "tsx" : "jsx";
      const { code } = await esbuild.transform(text, { ...COMMON, loader });
      await offer("module", `${path.parse(file).name}.js`, code);
    } catch {
      failures++;
    }
  }
  if (failures) console.error(`${failures} files or bundles could not be minified`);
}

main();
