(function () {
  const MARK = "heedful: ", PAGE = 0x1000n, SIGN = "heedful_was_here";
  const WHY = "this name tells `heedful name --known` that a list of these functions has guesses in it";
  const UNNAMED = /^((fcn|loc|sym\.func)\.[0-9a-f]+|sub\..*_[0-9a-f]{3,})$/;
  const PLACES = /^(section|segment|case|switch|hit\d)[._]/;  // flags that name no function
  const hex = (number) => "0x" + number.toString(16);
  const registers = new Set(r2.cmd("arp").match(/(?<=^\w+\s+)\w+(?=\s+\.?\d)/gm));
  // A leading quote makes radare2 take the rest as it is, with no pipe, backquote or semicolon.
  const at = (address, command) => r2.cmd(`'@${hex(address)}'${command}`).replace(/\n$/, "");

  // Relocations and breakpoints change a few bytes.
  function isLoaded([address, bytes], shift) {
    if (!bytes || BigInt(address) + shift < 0n) return false;
    const wanted = bytes.match(/../g), found = at(BigInt(address) + shift, `p8 ${wanted.length}`);
    const same = wanted.filter((byte, index) => found.startsWith(byte, 2 * index));
    return 3 * same.length > 2 * wanted.length;
  }

  // The functions of the open program, and how far it lies from where its file would have it.
  function locate() {
    const base = BigInt(r2.cmd("?v ${bin.baddr}").trim());
    let best = { share: 0.5 };
    for (const program of PROGRAMS) {
      for (const shift of new Set([(base / PAGE - BigInt(program.base) / PAGE) * PAGE, 0n])) {
        const rows = program.functions.filter((row) => isLoaded(row, shift));
        const share = rows.length / program.functions.length;
        if (share > best.share) best = { share, rows, shift };
      }
    }
    return best;
  }

  const functions = () =>
    new Map([...r2.cmd("afl").matchAll(/^(0x[0-9a-f]+) .* (\S+)$/gm)].map((row) => [BigInt(row[1]), row[2]]));
  const isGiven = (name) => !UNNAMED.test(name) && !PLACES.test(name) && !registers.has(name);
  const linesAt = (address) => at(address, "CC.").split("\n").filter((line, _, all) => line || all.length > 1);
  // It stops being one when it is renamed, or when that line of its comment is deleted.
  const isGuess = (address, name) => linesAt(address).includes(`${MARK}named ${name}`);

  // By address, the names that somebody gave. A flag counts, since renaming its function moves it.
  function names() {
    const flags = [...r2.cmd("fs+*;f;fs-").matchAll(/^(0x[0-9a-f]+) \d+ (\S+)$/gm)];
    const all = [...flags.map((row) => [BigInt(row[1]), row[2]]), ...functions()];
    return [new Map(all.filter(([, name]) => isGiven(name))), new Set(all.map(([, name]) => name))];
  }

  function annotate(address, notes) {
    const before = linesAt(address);
    const own = before.filter((line) => !line.startsWith(MARK));
    const text = [...own, ...notes.map((note) => MARK + note)].join("\n");
    if (text === before.join("\n")) return;
    at(address, "CC-");
    if (text) at(address, `CCu base64:${b64(text)}`);
  }

  function withdrawGuesses(addresses) {
    const [given] = names(), existing = functions();
    for (const address of addresses.filter((one) => isGuess(one, given.get(one)))) {
      const unnamed = `fcn.${address.toString(16).padStart(8, "0")}`;
      at(address, existing.has(address) ? `afn ${unnamed}` : `f-${given.get(address)}`);
    }
  }

  // The smallest function that nobody has named, if there are guesses to give.
  function placeForSign(rows, given) {
    const free = rows.filter(([address, , notes]) => notes.length && !given.has(address));
    if (!free.some(([, name]) => name)) return null;
    const existing = functions();
    for (const [address] of free.sort((one, other) => one[3] - other[3])) {
      if (existing.has(address)) return address;
      at(address, "af");
      if (functions().has(address)) return address;
    }
  }

  function giveNames(rows, shift) {
    rows = rows.map(([address, , size, name, notes]) => [BigInt(address) + shift, name, notes, size]);
    withdrawGuesses(rows.map(([address]) => address));
    const [given, taken] = names(), existing = functions();
    // From the last, or one that ends in a call to exit would run on into the next.
    for (const [address, name] of [...rows].reverse()) {
      if (name && !given.has(address) && !existing.has(address)) at(address, "af");
    }
    const signed = placeForSign(rows, given), found = functions();
    let named = 0, kept = 0;
    for (let [address, guess, notes] of rows) {
      let name = guess;
      if (address === signed) [name, notes] = [guess ? `${guess}_${SIGN}` : SIGN, [...notes, WHY]];
      if (given.has(address)) {
        notes = [];
        kept++;
      } else if (name) {
        if (taken.has(name) || registers.has(name)) name += `_${(address - shift).toString(16)}`;
        // Code that the analysis gave to another function can only have a flag.
        at(address, `${found.has(address) ? "afn" : "f"} ${name}`);
        notes = notes.length ? [`named ${name}`, ...notes] : [];
        if (guess) named++;
      }
      annotate(address, notes);
    }
    r2.log(`heedful: named ${named} functions, and kept the names of ${kept}`);
  }

  const { rows, shift } = locate();
  if (!rows) return r2.log("heedful: these names are for another program, so nothing was changed");
  giveNames(rows, shift);

  globalThis.known = function () {
    const starts = new Set([...functions().keys(), ...rows.map(([address]) => BigInt(address) + shift)]);
    const lines = [...names()[0]]
      .filter(([address, name]) => starts.has(address) && address >= shift && !isGuess(address, name))
      .map(([address, name]) => `${hex(address - shift)} T ${name}`);
    r2.log(["# Names for heedful name --known", ...lines].join("\n"));
  };
})();
