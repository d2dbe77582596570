# From Wantedly's guidelines as archived in 2017: no pay, no urgency, no decoration.
headline_chars: 37
forbidden:
  - '年収|月収|月給|時給|日給|年俸|給与|給料|賞与|ボーナス|高収入|報酬|[0-9][万千]?円'
  - '急募|至急|緊急|今すぐ|締切間近|締め切り間近|残りわずか'
  - '[☆★【】◎◆◇■□●♪]'
  # From its checklist for titles: no working conditions either.
  - '未経験|経験不問|初心者|リモート(?!セン|コン)|テレワーク|在宅(?!医療|介護|看護|療養|ケア)|時短|フレックス|[副複]業|(W|ダブル)ワーク'
  - '週 ?[0-9一二三四五]([.~〜-][0-9])? ?(日|回|から|[~〜]|OK)|週休|土日|扶養|転勤(なし|無し?|ゼロ|の?ない)|私服|服装自由'
  - '\b(no experience|remote|work from home|flex(ible hours|time)|side job|[1-5] days a week|weekends off)\b'
