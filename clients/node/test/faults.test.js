import assert from "node:assert/strict";
import { after, test } from "node:test";
import { MinutebookError, Unavailable } from "minutebook";
import { all, refusal, runScript, ServedNode, standIn } from "./support.js";

const node = await new ServedNode().start();
after(() => node.kill());

const never = () => new Promise(() => {});
const nextText = async (events) => (await events.next()).value.text;

for (const [name, write] of Object.entries({
  write: (book) => book.remember("It happened", { kind: "episode" }),
  batch: async (book) => (await book.rememberMany([{ text: "It happened", kind: "episode" }]))[0],
})) {
  test(`a ${name} whose reply is lost is sent again, and lands once`, async (t) => {
    const proxy = await standIn(t, async (request, number) => {
      const reply = await node.forward(request);
      return number > 1 && reply;
    });
    const open = node.newBook();

    const receipt = await write(open("alice", { url: proxy.url }));

    const [lost, ...retries] = proxy.requests.map(({ body }) => String(body));
    assert.match(lost, /"key":"minutebook-retry:/);
    assert.deepEqual(retries, [lost]);
    assert.deepEqual(
      (await all(open("alice").history())).map((event) => event.entry),
      [receipt.id],
    );
  });
}

test("a throttled call waits as told, and stays with its node", async (t) => {
  const throttled = refusal(429, "throttled", { "Retry-After": "1" });
  const busy = await standIn(t, (request, number) => (number === 1 ? throttled : node.forward(request)));

  await node
    .newBook()("alice", { url: [busy.url, node.url] })
    .remember("Patience");

  assert.ok(busy.requests[1].at - busy.requests[0].at >= 990);
});

test("a call passes over nodes that hang up, are interrupted or are silent", async (t) => {
  const answers = [() => null, () => refusal(503, "interrupted"), () => ({ status: 502 }), never];
  const failing = await Promise.all(answers.map((answer) => standIn(t, answer)));
  const book = node.newBook()("alice", { url: [...failing.map(({ url }) => url), node.url], timeout: 30 });

  await book.remember("First");
  await book.remember("Second");

  assert.equal(failing[0].requests.length, 1);
});

test("a call that cannot succeed says why", async (t) => {
  for (const [answer, reason, timeout] of [
    [() => null, /no answer/, 0.3],
    [never, /timed out/, 0.3],
    [() => ({ status: 200, body: "<html>" }), /not as a Minutebook node/],
    [() => ({ status: 200, headers: { "Minutebook-Api": "2" } }), /API version 2/],
    [() => ({ status: 200, headers: { "Minutebook-Api": "1" }, body: "{" }), /not JSON/],
  ]) {
    const { url } = await standIn(t, answer);
    const book = node.newBook()("alice", { url, timeout });
    await assert.rejects(book.inbox(), (error) => error instanceof Unavailable && reason.test(error.message));
  }
  const { url } = await standIn(t, () => refusal(400, "from_a_newer_node"));
  await assert.rejects(node.newBook()("alice", { url }).inbox(), (error) => error.constructor === MinutebookError);
});

test("a subscription starts at the call, keeps to its topics, and outlives its node", async () => {
  const book = node.newBook()("alice", { timeout: 60 });
  const long = `Long ${"価格\u2028🙂 ".repeat(20_000)}end`;
  await book.decide("Before", { topic: "db.before" });
  await book.sync();
  const events = book.subscribe({ topics: "db.*" });
  await book.decide("Elsewhere", { topic: "ui.colour" });
  await book.decide(long, { topic: "db.one" });
  assert.equal(await nextText(events), long);

  const waiting = nextText(events);
  await node.kill();
  await Promise.all([node.start(), book.decide("After", { topic: "db.two" })]);

  assert.equal(await waiting, "After");
  await events.return();
});

test("a named subscription resumes at the first event that was not handled", async () => {
  const book = node.newBook()("alice");
  await book.rememberMany(["One", "Two", "Three", "Four"].map((text) => ({ text })));
  for await (const event of book.subscribe({ name: "worker", after: 0 })) if (event.text === "Three") break;

  const resumed = book.subscribe({ name: "worker" });
  assert.deepEqual([await nextText(resumed), await nextText(resumed)], ["Three", "Four"]);
  await book.close();

  assert.equal((await resumed.next()).done, true);
  assert.equal(await nextText(book.subscribe({ name: "worker" })), "Four");
  await book.close();
});

test("a signal ends a subscription that waits, or that cannot connect", async (t) => {
  const open = node.newBook();
  const silent = await standIn(t, never);
  for (const url of [node.url, silent.url]) {
    assert.deepEqual(await all(open("alice", { url }).subscribe({ signal: AbortSignal.timeout(100) })), []);
  }
  assert.deepEqual(await all(open("alice").subscribe({ signal: AbortSignal.abort() })), []);
});

test("a process with no Python lives while it waits for an event, and exits without closing anything", async () => {
  const script = `
    import { connect } from "minutebook";
    const book = connect();
    const events = book.subscribe();
    setTimeout(() => book.remember("Worth the wait"), 300).unref();
    const { value } = await events.next();
    console.log(value.agent, value.text);`;
  const settings = { MINUTEBOOK_URL: node.url, MINUTEBOOK_TOKEN: node.token, MINUTEBOOK_BOOK: "exits" };

  const { stdout } = await runScript(script, { ...settings, MINUTEBOOK_AGENT: "carol", PATH: "" });

  assert.equal(stdout, "carol Worth the wait\n");
});
