"""Column names that exports commonly use for each role, in tiers from specific to vague."""

import re
from collections.abc import Iterable

from jobmtl.config.tree import ColumnRole
from jobmtl.text.words import key_of

_USUAL: dict[ColumnRole, list[str]] = {
    "id": [
        *("求人ID", "求人番号", "求人No", "求人コード", "job_id", "posting_id"),
        *("管理番号", "原稿ID", "job_no", "job_number", "job_code", "requisition_id"),
    ],
    "body": [
        "本文 求人本文 仕事内容 お仕事内容 仕事の内容 業務内容 職務内容 募集内容 求人内容 "
        "description job_description job_body posting_text",
        "詳細 求人詳細 説明 内容 テキスト text content details posting",
    ],
    "headline": [
        "見出し 見出し文 求人見出し タイトル 求人タイトル 募集タイトル キャッチコピー キャッチ "
        "title posting_title catch_copy tagline heading"
    ],
    "phrase": [
        "職種名 職種フレーズ 募集職種 募集職種名 job_title job_name short_title position_title",
        "職種 ポジション position role occupation",
    ],
    "category": [
        "categories",
        "カテゴリ カテゴリー 職種カテゴリ 職種カテゴリー 求人カテゴリ 職種分類 "
        "job_category job_categories category_name occupational_category",
        "分類 ラベル label labels class",
    ],
    "company": [
        "会社名 企業名 社名 company_name employer employer_name hiring_organization_name",
        "会社 企業 事業所名 掲載企業 organization organisation hiring_organization",
    ],
    "date": [
        "掲載日 掲載開始日 掲載日時 掲載開始日時 公開日 公開日時 投稿日 投稿日時 受付年月日 受付日 "
        "date_posted posted_date posting_date posted_at posted_on posted post_date published_at "
        "published_date publish_date publication_date date_published first_published published",
        "日付 日時 年月日 作成日 作成日時 登録日 登録日時 "
        "created_at created_date created_on created listed_time timestamp",
        "更新日 更新日時 最終更新日 updated_at last_updated",
    ],
    # `jobmtl label` writes these.
    "hooks": [],
    "model_labelled": [],
}
# Separators, and a form's notes such as （必須） or *.
_NOISE = re.compile(r"[_.\-*※:]|[(\[【][^()\[\]【】]*[)\]】]$")


def name_key(name: str) -> str:
    return _NOISE.sub("", key_of(name[:200]))


TIERS: dict[ColumnRole, list[set[str]]] = {
    role: [{role}, *({*map(name_key, tier.split())} for tier in tiers)]
    for role, tiers in _USUAL.items()
}
"""If two columns match in the same tier, the user must choose between them."""

_KNOWN = {key for tiers in TIERS.values() for tier in tiers for key in tier}
_BODIES = {key for tier in TIERS["body"] for key in tier}


def header_score(cells: Iterable[str], wanted: Iterable[str]) -> int:
    """Counts a row's known column names. A lone one must be `wanted` or name a body to count."""
    keys, wanted_keys = set(map(name_key, cells)), set(map(name_key, wanted))
    count = len(keys & (_KNOWN | wanted_keys))
    return count if count > 1 or keys & (_BODIES | wanted_keys) else 0
