// Yardstick: spider-rs takes only links, keeps nothing, and has its own concurrency. It stays on the start URL's site.
const { Website } = require("@spider-rs/spider-rs");

new Website(process.argv[2]).build().crawl();
