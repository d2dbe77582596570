# Word lists for the guards, model-written. They add to what a model learns from its own headlines.
# Entries are separated by spaces. Matching ignores width, case, spaces and punctuation.

# An output may use these only if its posting does: employment types, conditions, common skills.
claims: >-
  正社員 契約社員 派遣 派遣社員 紹介予定派遣 嘱託 アルバイト バイト パート パートタイム フルタイム 常勤 非常勤
  業務委託 フリーランス 副業 複業 インターン インターンシップ 新卒 第二新卒 既卒 中途 学生 短期 長期 単発 臨時
  未経験 経験者 初心者 無資格 ブランク 学歴 リモート フルリモート リモートワーク 在宅 テレワーク フレックス 時短
  夜勤 日勤 シフト 残業 定時 転勤 土日 土日祝 週休 休日 休暇 産休 育休 託児 寮 社宅 駅近 駅チカ 直行直帰 送迎
  年収 月収 月給 時給 日給 年俸 高収入 高時給 高給 高待遇 好待遇 日払い 週払い 賞与 ボーナス 昇給 手当 交通費
  退職金 祝い金 インセンティブ ストックオプション 社会保険 社保 福利厚生 研修 まかない 急募 即日 オープニング
  上場 大手 外資 外資系 海外 全国 首都圏 自社 ベンチャー スタートアップ 幹部 管理職
  英語 中国語 韓国語 語学 簿記 宅建 免許 資格 機械学習 フォークリフト
  fulltime parttime permanent temporary temp contract contractor freelance seasonal perdiem casual
  intern internship apprentice apprenticeship volunteer graduate entrylevel noexperience
  remote hybrid onsite wfh workfromhome flexible flex night nights overnight evening weekend weekends
  shift overtime travel relocation visa sponsorship bonus equity commission benefits pension salary
  hourly paid urgent immediate bilingual licensed certified registered
  python java javascript typescript ruby rails php go golang rust swift kotlin scala perl cobol sql
  html css react vue angular node nodejs django laravel unity aws azure gcp docker kubernetes linux
  ios android sap salesforce excel cad ai iot saas seo toeic forklift welding machinelearning

# Each qualifies the word before it (未経験歓迎), so the posting must have the two together.
qualifiers: >-
  歓迎 大歓迎 不問 不要 必須 優遇 可 可能 不可 ok なし 無し 無 ゼロ あり 有り 有 少なめ 少 休み 休 完備 支給
  充実 自由 無料 保証 限定 のみ welcome required provided

# Each is checked as part of the quantity before it (3年以上).
bounds: 以上 以下 以内 未満 超 まで

# An output may not end with one of these, unless the board's own outputs often do.
loose_ends: >-
  の を が は に へ と で や も て し な お ご から より 、 ・ , : ; / & - | + 〜 ~
  この その あの どの こんな そんな あんな どんな 大きな 小さな おかしな いろんな そして および
  a an and as at by for from in of on or our the to with your

# Regular expressions that negate a claim when they match just before or after it.
denied_before: '(\bno|\bnot|\bnon|\bnever|\bwithout|\bisn t)( (a|an|be|eligible for|available for))? $'
denied_after: '^ ?(勤務|ワーク|制度|者|の方|で|の応募)*[はがも]?(不可|ng|禁止|なし|無し|対象外|ありません|できません|ございません|認めて?い?ません|お断り)|^ (work )?(is |are )?(not|unavailable)\b'

# Patterns for wording that limits sex or age. Official job names, such as カメラマン, aren't here.
sex_or_age:
  - '(営業|セールス|ビジネス|サラリー|ガード|ホテル|サービス|ドア|フロント|商社|証券|銀行)マン(?!ション|ツーマン|ガ|ネリ|パワー)'
  - '看護婦|保健婦|助産婦|家政婦|掃除婦|保母|保父|寮母|ウ[エェ]イトレス|ウ[エェ]イター|スチュワーデス|レディ(?![ーオス])'
  - '(?<!主夫.)(?<!主夫)主婦(?!.{0,2}夫)'
  - '(男性|女性|男子|女子)(の方)?(のみ|限定|大?歓迎|募集|優遇|向き|スタッフ|社員|秘書|ドライバー|事務)'
  - '[1-6]0代|[0-9]{2}[歳才] ?(以下|以上|未満|まで|位まで|くらいまで|[~〜-])|[~〜-] ?[0-9]{2}[歳才]'
  - '(若手|若者|若い方|若い人)(のみ|限定|大?歓迎|募集)'
  - '\b(sales|fore|handy|repair|delivery|door|bar|crafts|drafts)(man|men|woman|women|girl|lady|maid)\b|\b(waitress|stewardess|hostess)'
  - '\b(fe)?males? (only|preferred|wanted|staff)\b|\b(wo)?men (only|preferred|wanted)\b'
  - '\b(under|over) [2-6][05]s?\b(?![,.%]| ?(k|hours|years of))|\baged? [1-6][0-9]\b|\byoung(?! (adult|people|child|person|men|women))\b'
