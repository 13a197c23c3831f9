int area(int volume);
