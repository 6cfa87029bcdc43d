const MOST_REMEMBERED = 1000;

/**
 * A map that drops its oldest entry when full, since the client may run for weeks.
 * @template T
 * @extends {Map<string, T>}
 */
class Recent extends Map {
  /**
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    this.delete(key);
    if (this.size >= MOST_REMEMBERED) this.delete(this.keys().next().value ?? key);
    return super.set(key, value);
  }
}

export { Recent };
