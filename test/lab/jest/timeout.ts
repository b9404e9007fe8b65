// Longer than the harness's own deadlines, whose errors say what was being waited for.
jest.setTimeout(300_000);
