# Indeed wants a title to be the job's name alone, so use `phrase` there. Google for Jobs does too.
forbidden:
  - '年収|月収|月給|時給|日給|年俸|高収入|[0-9][万千]?円|[$£€¥] ?[0-9]'
  - '急募|至急|緊急|今すぐ|\b(urgent(ly)?|apply now|hiring now)\b'
  - '[!☆★【】◎◆◇■□●♪]'
