z = [
(1,1) -> 4
2 1 1;
2 2 3
];
A = spconvert(z);
