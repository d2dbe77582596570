# What editors read. Each verdict and fault has a label, then its meaning.
# Sheets are read back by their labels, so a released label must stay readable.
en:
  font: Calibri
  line_points: 14.5
  tabs: [Instructions, Headlines]
  columns: {code: Code, text: Posting and headlines, verdict: Verdict, note: Note}
  tick: x
  steps:
    - In the table of headlines, read a posting, then rate each headline below it on its own merits. The order is random, and you aren't told who or what wrote each.
    - Choose a verdict, and put an x under every fault that applies. Notes are optional.
    - You may sort the rows or stop part-way. Leave the codes and the headlines as they are.
  faults_title: Faults
  verdicts:
    publish: [publish, "Ready to go out as it is. It may be bland, but has none of the other faults."]
    edit: [edit, Ready once a word or two is changed or added.]
    reject: [reject, You would start again.]
  faults:
    "false": [Untrue, "It states or suggests something that the posting denies or doesn't say."]
    broken: [Broken, "It reads badly: wrong grammar, a cut-off phrase, a stray symbol or nonsense."]
    wrong_job: [Wrong job, "The job or the seniority isn't the one on offer."]
    bland: [Bland, "It could head almost any posting, and your site expects more. A plain job title is fine if that is your style."]
ja:
  font: Meiryo
  line_points: 17.5
  tabs: [記入方法, 見出し]
  columns: {code: 番号, text: 求人と見出し, verdict: 判定, note: メモ}
  # A CSV that Excel saves as CP932 would lose a check mark.
  tick: ○
  steps:
    - 「見出し」の表で求人を読み、その下の見出しを一つずつ評価してください。順番はランダムで、誰が書いたかは伏せてあります。
    - 判定を選び、当てはまる問題点すべてに○を付けてください。メモは任意です。
    - 行を並べ替えても、途中でやめても集計できます。番号と見出しは書き換えないでください。
  faults_title: 問題点
  verdicts:
    publish: [掲載可, このまま掲載できる。「ありきたり」以外の問題点がない。]
    edit: [要修正, 一、二語を直すか足せば掲載できる。]
    reject: [不採用, 一から書き直す。]
  faults:
    "false": [事実と違う, 求人と食い違うことや、求人に根拠のないことを述べている（ほのめかす場合も含む）。]
    broken: [不自然, 文法の誤り、途切れた語句、余計な記号、意味の通らない言い回しがある。]
    wrong_job: [職種違い, 募集している職種や役職と異なる。]
    bland: [ありきたり, どの求人にも使えそうで、媒体の基準に届かない。職種名だけの見出しが通例なら該当しない。]
