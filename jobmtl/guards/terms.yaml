# The things that a headline may state only if its posting does. Model-written.
#
# A line is one term. Its synonyms come first. After `<` come narrower words, which support the term
# but aren't supported by it. `!` marks an opposite: 未経験歓迎 and 経験不問 say the same.
# `_` stands for a space or a hyphen. Width and case don't matter, nor an English plural's s.

employment: |
  正社員 正職員 正規雇用 正規職員 正規社員 無期雇用 permanent < 常勤
  契約社員 契約職員 有期雇用 嘱託 期間工 期間従業員 contract contractor fixed_term
  派遣 派遣社員 < 紹介予定派遣
  紹介予定派遣 temp_to_hire contract_to_hire
  アルバイト バイト < パート
  パート パートタイム パートタイマー part_time parttime < pt アルバイト 非常勤
  フルタイム full_time fulltime < ft 正社員 常勤
  常勤 < 正社員 フルタイム
  非常勤 < パート
  業務委託 フリーランス 個人事業主 freelance freelancer self_employed
  インターン インターンシップ インターン生 intern internship
  見習い apprentice apprenticeship trainee < 修業 弟子 未経験
  ボランティア volunteer
  臨時 季節雇用 temporary temp seasonal
  per_diem prn casual
  直接雇用 直雇用 direct_hire < 正社員

# A day or a time of work. Denied, it is time off: 土日休み, "no weekends".
day: |
  土日 週末 weekend < 土日祝 saturday_and_sunday saturdays_and_sundays
  土日祝
  土曜 土曜日 saturday < 土日 土日祝
  日曜 日曜日 sunday < 土日 土日祝 日祝 日・祝
  月曜 月曜日 monday
  火曜 火曜日 tuesday
  水曜 水曜日 wednesday
  木曜 木曜日 thursday
  金曜 金曜日 friday
  祝日 < 土日祝 日祝 日・祝
  平日 weekday < 月~金 月曜~金曜 月曜から金曜 monday_to_friday monday_through_friday mon_fri monday_friday
  日祝 日・祝 < 土日祝
  年末年始

condition: |
  経験 経験者 実務経験 experience experienced !未経験 !未経験者 !初心者 !初めての方 !初めてでも !はじめての方 !はじめてでも !beginner !entry_level
  資格 有資格 有資格者 certificate certification certified qualification !無資格 < 免許
  免許 license licence licensed
  学歴 degree diploma < 高卒 大卒
  ブランク
  新卒 graduate < 卒業見込 卒業見込み 卒業予定 年卒 初任給 新規学卒 4月入社 内定
  第二新卒
  既卒
  中途
  学生 student < 大学生 高校生 大学院生 専門学生 学部生 年生 学業 学年 在学
  高校生
  主婦 主夫
  シニア senior sr
  ジュニア junior jr
  副業 複業 兼業 wワーク ダブルワーク 掛け持ち かけもち
  短期 short_term < 日間 単発 期間限定
  単発 スポット < 1日だけ 1日のみ
  長期 long_term
  リモート リモートワーク 在宅 在宅勤務 在宅ワーク テレワーク 自宅勤務 remote remotely wfh work_from_home working_from_home telework telecommute home_based < フルリモート 自宅で 自宅から from_home ハイブリッド
  フルリモート 完全在宅 完全リモート フル在宅 fully_remote < !出社 すべて在宅 全て在宅
  ハイブリッド hybrid
  オンライン online virtual < リモート zoom
  出社 on_site onsite in_office in_person < in_the_office
  常駐 客先常駐
  フレックス フレックスタイム フレックスタイム制 flexible flex flextime
  時短 時短勤務 短時間 短時間勤務
  扶養内 扶養範囲内 扶養の範囲 扶養控除内
  夜勤 夜間 深夜 night nights overnight night_shift < 当直 宿直 22時 23時 翌
  当直 宿直
  日勤 day_shift daytime < 日中 昼間
  早朝 < 朝 3時 4時 5時 6時
  夕方 evening
  オンコール on_call
  シフト shift
  交代制 交替制
  残業 時間外 時間外労働 時間外勤務 overtime !定時 !定時退社
  休日出勤
  転勤 relocation relocate < 転居
  異動
  出張 travel
  ノルマ quota
  飛び込み cold_calling cold_call
  テレアポ
  週休
  年間休日 年休
  休暇 有給 有休 有給休暇 pto vacation paid_time_off paid_leave
  産休 産前産後休暇 maternity_leave
  育休 育児休暇 育児休業 parental_leave
  託児 託児所 childcare < 保育所 保育室 保育園
  寮 社員寮 社宅 独身寮 単身寮 個室寮 寮費 宿舎 住み込み housing accommodation live_in
  駅近 駅チカ 駅ちか 駅前 < 徒歩 駅直結 駅ナカ
  駅直結 駅ナカ
  徒歩 < 歩いて 歩き
  直行直帰
  送迎 送迎バス shuttle
  車通勤 マイカー通勤 自動車通勤 マイカー < 車での通勤 車で通勤 車・バイク通勤
  バイク通勤
  自転車通勤
  駐車場 parking
  社用車 company_car company_vehicle < company_truck company_van
  高収入 高時給 高給 高待遇 好待遇 高日給 high_pay high_paying
  日払い 即日払い daily_pay same_day_pay < 当日手渡し
  週払い weekly_pay paid_weekly
  前払い
  賞与 ボーナス bonus bonuses < sign_on
  昇給 raise
  登用 < 正社員になれ 正社員へ 切り替え
  手当
  交通費 通勤手当 通勤費 < 通勤定期 定期代 電車代
  退職金
  祝い金 祝金 お祝い金 sign_on signing_bonus
  インセンティブ 歩合 歩合給 報奨金 commission
  チップ tips
  ストックオプション equity stock_options
  社会保険 社保 < 厚生 各種保険
  health_insurance medical_insurance health_benefits health_coverage
  pension 401k retirement
  福利厚生 benefits < health_insurance pension
  visa sponsorship < sponsor
  研修 training < ojt 講習 train trained
  まかない 賄い 食事補助 食事付き meal < 三食
  社割 社員割引 従業員割引 スタッフ割引 discount
  制服 ユニフォーム uniform < 作業着 作業服
  私服 服装 < 普段着
  髪色 髪型
  ネイル
  履歴書
  急募 至急 urgent urgently < 急ぎ immediate
  即日 immediate immediately
  大量 大量募集
  オープニング < オープン 開業 開院 開設 開店 開園 新設
  上場 ipo
  大手
  外資 外資系
  海外 overseas abroad international
  全国 nationwide
  union unionized
  family_owned family_run
  unpaid
  award_winning 受賞
  公務員
  four_day_week 4_day_week
  友達 友人
  全員 誰でも もれなく 無条件 < どなた 全社員 一律 問いません 不問 すべて
  いつでも いつも ずっと 常に < 通年 毎日 好きな 自由 続け
  bilingual バイリンガル

skill: |
  英語 english < 英会話 toeic 英文
  中国語 mandarin chinese
  韓国語 korean
  スペイン語 spanish
  ポルトガル語 portuguese
  フランス語 french
  ドイツ語 german
  ベトナム語 vietnamese
  簿記
  宅建 宅建士 宅地建物取引士
  機械学習 machine_learning ml
  フォークリフト forklift < リフト
  ai 人工知能 < 機械学習 深層学習 ディープラーニング llm
  go golang go言語
  c c言語
  javascript js
  rails ruby_on_rails
  excel エクセル
  c++
  c#
  .net < asp.net
  python
  java
  typescript
  ruby
  php
  rust
  swift
  kotlin
  scala
  cobol
  sql
  react
  vue vue.js
  angular
  django
  laravel
  unity
  flutter
  aws
  azure
  gcp
  docker
  kubernetes
  linux
  ios < iphone
  android
  sap
  salesforce
  cad
  iot
  seo
  toeic

# People. A posting often names those whom the new hire helps, sells to or reports to.
job: |
  エンジニア 技術者 技術職 開発者 プログラマー プログラマ se システムエンジニア engineer developer programmer < 開発 設計 実装 sre プログラミング サーバー システム ネットワーク データベース 回路 技術 engineering
  デザイナー designer < デザイン 意匠 制作 ui design
  ドライバー 運転手 運転士 運転者 乗務員 driver < 運転 配送 配達 トラック courier
  講師 教師 先生 教員 教諭 チューター teacher インストラクター トレーナー コーチ tutor instructor educator trainer coach < 指導 授業 レッスン
  看護師 ナース 正看護師 看護職 看護職員 看護スタッフ nurse rn < 准看護師
  准看護師 lpn
  看護助手 看護補助 看護補助者 ナースエイド cna
  介護士 介護職 介護職員 介護スタッフ 介護員 ヘルパー ケアワーカー ケアスタッフ caregiver carer < 介護福祉士 介護
  ケアマネジャー ケアマネージャー ケアマネ 介護支援専門員
  保育士 < 保育教諭
  調理師 料理人 シェフ コック 板前 chef cook
  パティシエ baker
  美容師 スタイリスト stylist hairdresser
  医師 ドクター 医者 doctor physician
  薬剤師 pharmacist
  弁護士 attorney lawyer counsel solicitor
  警備員 ガードマン guard < 警備 security
  店長 マネージャー マネジャー 責任者 管理職 管理者 支配人 所長 部長 課長 施設長 園長 工場長 料理長 師長 manager < マネジメント pm
  副店長
  リーダー 主任 チーフ リード lead leader supervisor foreman
  ディレクター director
  プロデューサー producer
  プランナー planner < 企画
  コンサルタント コンサル consultant < コンサルティング
  アナリスト analyst < 分析
  サイエンティスト 研究者 研究員 リサーチャー scientist researcher < 研究
  マーケター marketer < マーケティング 集客 広告
  ライター 記者 writer < 執筆
  編集者 エディター editor < 編集
  カメラマン フォトグラファー photographer
  オペレーター operator < 操作 運転
  アドバイザー advisor adviser
  コーディネーター coordinator
  カウンセラー counselor counsellor
  セラピスト therapist
  アシスタント 助手 補助 assistant aide helper < サポート 手伝い お手伝い 補佐
  整備士 メカニック mechanic < 整備 点検 修理
  大工 carpenter
  現場監督 施工管理 < 工程管理 現場管理 現場代理人 施工
  秘書 secretary
  通訳 interpreter
  パイロット pilot
  バリスタ barista
  バーテンダー bartender
  アーキテクト architect
  accountant
  administrator
  associate
  agent
  auditor
  cashier
  clerk
  executive
  inspector
  officer
  paralegal
  receptionist
  representative rep
  server waiter
  specialist
  surgeon
  technician tech
  veterinarian vet < veterinary
  nanny
  midwife

# Kinds of work, which name a job by themselves (経理募集) or with a generic word (経理スタッフ).
work: |
  営業 セールス < インサイドセールス 商談 新規開拓
  事務 オフィスワーク デスクワーク < 営業事務 医療事務 経理 総務 庶務 人事 労務 データ入力
  営業事務 営業アシスタント 営業サポート
  医療事務
  経理 会計 財務 < 記帳 決算
  総務 庶務
  人事 採用担当 < 労務 採用
  労務
  法務
  広報 pr
  企画
  マーケティング
  受付 フロント レセプション
  販売 < レジ 接客 店員 売場 売り場
  レジ
  接客 < ホール 販売 フロント
  ホール < 接客 配膳
  キッチン 調理 厨房 < 調理師 仕込み
  洗い場 皿洗い
  清掃 掃除 クリーン < クリーニング
  警備 < 警備員
  倉庫 < ピッキング 仕分け 入出荷
  軽作業 < ピッキング 仕分け 梱包 検品 シール貼り 箱詰め 袋詰め
  仕分け
  ピッキング
  梱包 < 箱詰め 発送
  配送 配達 宅配 デリバリー < 集配 ドライバー
  製造 < 組立 加工 生産
  組立 組み立て 組立て
  加工
  検査 検品
  溶接
  整備 < 整備士
  保守 保全 メンテナンス < 点検
  設計
  開発 < エンジニア
  品質管理 品質保証
  生産管理
  介護 < 介助 介護士
  保育 < 保育士
  編集 < 編集者
  翻訳
  データ入力
  コールセンター
  カスタマーサクセス
  カスタマーサポート

# Words that make a claim stronger. The posting must use one of the line about the same thing.
degree: |
  完全 フル fully < フルリモート 毎週
  全額 < 実費 すべて 全て 上限なし
  無料 0円 無償 タダ free < 会社負担 会社が負担 当社負担 当社が負担 負担なし かかりません 全額 no_cost
  のみ だけ 専従 専属 only < 限定
  必須 required < 必要 要 応募資格 条件 must need requires require requirements
  保証 保障 確約 確実 必ず guaranteed < guarantee 固定
  無制限 上限なし unlimited uncapped < 上限はありません no_cap
  平均 average < 程度 約 typical
  paid < pay pays
