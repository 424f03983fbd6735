"""Source files in the code pages of Windows."""

import pytest

from mgpu_kernel.syntax.encoding import decode


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("disp('计算结果') % 求平均值", "gbk"),
        ("disp('結果を表示します')", "cp932"),
        ("% 행렬의 크기를 구하고 그 결과를 화면에 차례대로 출력한다", "euc_kr"),
        ("% Größe, Größe", "cp1252"),
        ("% atenção às funções", "cp1252"),
        ("% éléments créés à 20 °C", "cp1252"),
    ],
)
def test_the_code_page_is_found(text: str, encoding: str) -> None:
    assert decode(text.encode(encoding)) == text
