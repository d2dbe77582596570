# The word lists and patterns of the guards' grammar. Model-written. terms.yaml has the vocabulary.
# Lists are separated by spaces, and `_` stands for a space or a hyphen. Width and case don't matter.

words:
  # Each denies what it follows, as ない and ません do.
  negators: >-
    なし 無し 無 ナシ ゼロ 不可 不可能 ng 禁止 厳禁 不要 不問 対象外 適用外 以外 除く 除き 除外 廃止 終了 中止
    休止 停止 閉鎖 撤廃 遠慮 お断り 断る 控える 見送る 見合わせる かねる 難しい 困難 少なめ 少ない 皆無 無縁 無用
    未導入 非対応 未加入 自己負担 自費 自己手配 やめる 締め切る 撲滅 いらず 免除 不使用 非採用 ノー 禁じる 問わず 0件
  # After a day, each of these denies work on it.
  days_off: 休み お休み 休 休日 定休 定休日 休業 休診 休診日 休館 休園 週休 休む 休める off closed
  # Each makes a claim of the noun before it: 託児所あり.
  qualifiers: >-
    あり 有り 有 アリ 可 可能 ok 歓迎 大歓迎 優遇 完備 支給 貸与 付き 付 つき 充実 自由 無料 必須 保証 導入 多め 放題 飲み放題 食べ放題 見放題 使い放題
    provided included available offered welcome required
  # Nouns that don't change what a sentence is about: リモート勤務の制度はありません denies リモート.
  light: >-
    方 人 者 かた 制 制度 勤務 ワーク 労働 就業 就労 出勤 応募 採用 募集 求人 雇用 契約 入社 受付 受け付け 受け入れ 受入
    対象 予定 必要 こと もの の わけ 利用 使用 用意 準備 設定 対応 提供 業務 仕事 作業 発生 実施 適用 加入 希望 相談 支払い
    支払 取得 心配 義務 形態 待遇 扱い 枠 職 類 等 など 当社 弊社 当店 当院 現在 今回 原則 基本 基本的 一切 一律 有無
    さん スタート 開始 中心 メイン 手配 選択 実績 社員 スタッフ 支援 サポート 期間 いずれ どちら とも 可能性
  # They turn a promise into a prospect, so a headline with one may cite what has a condition.
  hedges: >-
    登用 目指す 目指せる めざせる 将来 将来的 ゆくゆく 可能性 候補 相談 応相談 例 モデル 一部 最大 最高 予定 チャンス 道 前提 ほぼ
    ほとんど 原則 基本 少なめ 少ない 実績 切替 切り替え 転換
    up_to path pathway potential possible option eligible may partly partial some occasional rare rarely
    minimal limited mostly ote
  # With one of these, a headline denies that there is any condition.
  universals: >-
    全員 誰でも 一律 もれなく ずっと いつでも 常に 毎日 毎週 毎月 初日 初月 入社直後 入社時 すぐ 即 最初から 確約 確実 必ず 無条件 どの 毎年 いつも
    all everyone every always day_one first_day immediately guaranteed new year_round joining
  # They name no particular job.
  generic_jobs: >-
    スタッフ メンバー クルー キャスト 担当 担当者 職 職員 社員 員 作業員 係 業務 作業 仕事 候補 人材 仲間 方 人 職種 ポジション
    職人 要員 staff member worker crew professional personnel employee people person position role job
  # A headline's stock wording, which states nothing.
  frames: >-
    募集 求人 採用 新規 積極 新 中 増員 働く 勤務 仕事 職場 会社 企業 活躍 挑戦 チャレンジ 成長 キャリア デビュー 一緒 あなた
    私たち 安心 安定 注目 必見 地元 地域 やりがい 環境 チーム 専門 プロ 応募 受付 歓迎 大歓迎 エリア 市内 現場 店舗 社内
    ok it pc web no saas btob btoc b2b b2c staff new open 同時 admin lab 自社 大募集 tech アニメ
    wanted hiring now join us team needed seeking opening openings apply today career careers new work working based
    plus per hour hr year day week month pay salary rate earn start starting great exciting local area office
    position role job opportunity hours schedule needed near from up not non required welcome provided included
    available offered company seeks

# An output may not end with one of these, unless the board's own outputs often do.
loose_ends: >-
  の を が は に へ と で や も て し な お ご から より 、 ・ , : ; / & - | + 〜 ~
  この その あの どの こんな そんな あんな どんな 大きな 小さな おかしな いろんな そして および
  a an and as at by for from in of on or our the to with your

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
