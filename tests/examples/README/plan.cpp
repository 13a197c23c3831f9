int plan = 1;
