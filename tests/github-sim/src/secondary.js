// GitHub's secondary limits. Use is always measured, and refused only if the configuration asks.

const SECONDARY_LIMITS = { concurrent: 100, restPoints: 900, graphqlPoints: 2000, seconds: 90, graphqlSeconds: 60 };

const MINUTE = 60_000;
// GitHub ends a request after this long, however long the client waits.
const LONGEST_SECONDS = 10;

export class SecondaryUse {
  use = { concurrent: 0, restPoints: 0, graphqlPoints: 0, seconds: 0, graphqlSeconds: 0 };
  charges = [];

  constructor(sim) {
    this.sim = sim;
  }

  /** Counts a request. Returns whether to refuse it. */
  admit(res, { isGraphql, isWrite }) {
    const began = performance.now();
    this.use.concurrent++;
    res.on('close', () => {
      const seconds = Math.min(LONGEST_SECONDS, (performance.now() - began) / 1000);
      this.use.concurrent--;
      this.charge('seconds', seconds);
      if (isGraphql) this.charge('graphqlSeconds', seconds);
    });
    this.charge(isGraphql ? 'graphqlPoints' : 'restPoints', isWrite ? 5 : 1);

    const { config, stats } = this.sim;
    for (const [name, amount] of Object.entries(this.use)) stats.secondaryPeak[name] = Math.max(stats.secondaryPeak[name] ?? 0, amount);
    const limits = { ...SECONDARY_LIMITS, ...config.secondaryLimits };
    const names = ['concurrent', 'seconds', ...(isGraphql ? ['graphqlPoints', 'graphqlSeconds'] : ['restPoints'])];
    const exceeded = config.enterprise ? [] : names.filter((name) => this.use[name] > limits[name]);
    for (const name of exceeded) stats.secondaryExceeded[name] = (stats.secondaryExceeded[name] ?? 0) + 1;
    return exceeded.length > 0 && Boolean(config.secondaryLimits);
  }

  charge(name, amount) {
    const now = Date.now();
    while (this.charges[0]?.time <= now - MINUTE) {
      const old = this.charges.shift();
      this.use[old.name] -= old.amount;
    }
    this.charges.push({ time: now, name, amount });
    this.use[name] += amount;
  }
}
