# Indeed wants a title to be the job's name alone, so use `phrase` there. Google for Jobs does too.
places: false
forbidden:
  - '年収|月収|月給|時給|日給|年俸|高収入|[0-9][万千]?円|[$£€¥] ?[0-9]'
  - '急募|至急|緊急|今すぐ|\b(urgent(ly)?|apply now|hiring now)\b'
  - '[!☆★【】◎◆◇■□●♪]'
  - '正社員|正職員|契約社員|派遣|嘱託|アルバイト|バイト|(?<![デアス])パート(?!ナー)|フルタイム|常勤|業務委託|フリーランス'
  - '\b((full|part).?time|permanent|temporary|freelance|fixed.term)\b|[(,-] ?contract\)?$'
  - 'リモート(?!セン|コン)|テレワーク|在宅(?!医療|介護|看護|療養|ケア)|\b(remote|hybrid|on.?site|work from home)\b(?! sens)'
