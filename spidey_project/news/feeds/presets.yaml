# Sites that Spidey knows. An entry covers the host and its subdomains, and a config's own `sites` win.
# These selectors have not been checked against the live sites. Where they match nothing, general
# extraction takes over.
kremlin.ru:
  resource_id: 1
  title: h1.entry-title
  content: .read__internal_content p
mid.ru:
  resource_id: 2
  # The second selector of each pair is for announcements.
  title: h1.photo-content__title, h3.announcement__title
  number: p.article-line__note_small, div.announcement__doc-num
  content: div.text.article-content p, div.announcement__text > p
  delay: 10s
  min_update_gap: 6h
mil.ru:
  resource_id: 3
  title: "#center h1"
  content: "#center p"
  author: "#center div a.date"
