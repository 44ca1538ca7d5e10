// What the history is searched and filtered by. It outlives the page, so that a look at another one does not lose it.

class Filters {
  search = $state('');
  source = $state('');
  /** `job:` or `item:`, and a state. */
  state = $state('');
  period = $state<number | 'any' | 'range'>('any');
  from = $state('');
  to = $state('');

  get isAny(): boolean {
    return Boolean(this.search || this.source || this.state) || this.period !== 'any';
  }

  clear(): void {
    this.search = this.source = this.state = '';
    this.period = 'any';
  }
}

export const filters = new Filters();
