# The feeds of the three sites that Spidey has presets for. They have not been checked against the live
# sites, and the last may be gone: its site was rebuilt in 2025.
workers: 5
delay: 10m
random_delay: 5m
parsers:
  - {url: "http://kremlin.ru/events/all/feed/", lang: ru, resource_id: 1}
  - {url: "http://en.kremlin.ru/events/all/feed", lang: en, resource_id: 1}
  - {url: "https://mid.ru/ru/rss.php", lang: ru, resource_id: 2}
  - {url: "https://mid.ru/en/rss.php", lang: en, resource_id: 2}
  - {url: "https://mid.ru/de/rss.php", lang: de, resource_id: 2}
  - {url: "https://mid.ru/fr/rss.php", lang: fr, resource_id: 2}
  - {url: "https://mid.ru/es/rss.php", lang: es, resource_id: 2}
  - {url: "https://mid.ru/pt/rss.php", lang: pt, resource_id: 2}
  - {url: "https://function.mil.ru/rss_feeds/reference_to_general.htm?contenttype=xml", lang: ru, resource_id: 3}
