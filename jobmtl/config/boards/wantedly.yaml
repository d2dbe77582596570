# From Wantedly's guidelines as archived in 2017: no pay, no urgency, no decoration.
headline_chars: 37
forbidden:
  - '年収|月収|月給|時給|日給|年俸|給与|給料|賞与|ボーナス|高収入|報酬|[0-9][万千]?円'
  - '急募|至急|緊急|今すぐ|締切間近|締め切り間近|残りわずか'
  - '[☆★【】◎◆◇■□●♪]'
